// Talking to the server. Only one message is listened for at a time, so an older answer cannot replace a newer one.
// Each carries every entry that the server has not confirmed, so none is lost.

const MOST_ENTRIES = 100;
const PATIENCE = 60_000, RETRY = 1000, POLL = 300; // ms

const newMark = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export class Exchange {
  // `listener` has entriesChanged(), answered(reply, isLatest), caughtUp(history), failed(words) and reopen().
  constructor(sheet, listener) {
    Object.assign(this, { listener, confirmed: [], draft: null, key: `whyscope-unsent-${sheet}` });
    try {
      this.pending = JSON.parse(sessionStorage.getItem(this.key)) ?? [];
    } catch {
      this.pending = [];
    }
  }

  get entries() { return [...this.confirmed, ...this.pending]; }

  connect(address) {
    this.address = address;
    this.wake();
  }

  add(operation) {
    this.draft = null;
    this.pending.push({ mark: newMark(), operation });
    this.wake();
    this.giveUp?.();
    this.#remember();
    this.listener?.entriesChanged();
  }

  // `draft` returns the operation that is being drawn. Null withdraws it.
  preview(draft) {
    this.draft = draft;
    this.wake();
  }

  // What is unsent still goes out.
  close() {
    this.listener = this.draft = null;
  }

  async wake() {
    this.isDue = true;
    clearTimeout(this.timer);
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.isDue) await this.#send();
    } finally {
      this.isBusy = false;
    }
  }

  async #send() {
    this.isDue = false;
    const { address } = this, have = this.confirmed.length, entries = this.pending.slice(0, MOST_ENTRIES);
    const preview = (entries.length === this.pending.length && this.draft?.()) || null;
    const { status, reply } = await this.#post({ have, entries, preview });
    if (status === null) return;
    if (status !== 200) return this.#fail(status, reply, entries);
    // A server whose data was emptied has fewer, and gets the rest again.
    const lost = this.confirmed.splice(reply.count).filter(({ mark }) => mark);
    this.confirmed.push(...reply.entries);
    const arrived = new Set(this.confirmed.map(({ mark }) => mark));
    this.pending = [...lost, ...this.pending].filter(({ mark }) => !arrived.has(mark));
    this.#remember();
    this.isDue ||= this.pending.length > 0;
    if (!this.listener || address !== this.address) return;
    if (reply.entries.length) this.listener.entriesChanged();
    this.listener.answered(reply, !this.isDue && !this.draft);
    if (reply.waiting) this.#later(() => this.wake(), POLL);
    else if (reply.history?.missing && !this.draft) this.#later(() => this.#catchUp(), POLL);
  }

  async #catchUp() {
    if (this.isBusy || !this.listener) return;
    this.isBusy = true;
    const { status, reply } = await this.#post({ have: this.confirmed.length, catch_up: true });
    this.isBusy = false;
    if (this.isDue) return this.wake();
    if (status !== 200 || !reply.history) return;
    this.listener?.caughtUp(reply.history);
    if (reply.history.missing) this.#later(() => this.#catchUp(), 30);
  }

  // A message with no entries is given up, with status null, as soon as there is one to send.
  #post(message) {
    return new Promise((resolve) => {
      this.giveUp = message.entries?.length ? null : () => resolve({ status: null });
      this.#fetch(message).then(resolve);
    });
  }

  async #fetch(message) {
    try {
      const response = await fetch(this.address, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(message),
        signal: AbortSignal.timeout(PATIENCE),
      });
      return { status: response.status, reply: await response.json() };
    } catch {
      return { status: 0, reply: { problem: "The server does not answer." } };
    }
  }

  #fail(status, { problem }, sent) {
    if (status === 400) {
      this.pending = this.pending.filter((entry) => !sent.includes(entry));
      this.#remember();
      this.listener?.entriesChanged();
      return this.listener?.failed(problem);
    }
    if (!this.listener) return; // the next visit to this edit sends them
    if (status === 410) this.listener.reopen();
    this.listener.failed(`${problem} This tab keeps your strokes, and is trying again.`);
    this.isDue = false;
    this.#later(() => this.wake(), RETRY);
  }

  #later(action, delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, delay);
  }

  // So that a refresh straight after a stroke keeps it.
  #remember() {
    try {
      if (this.pending.length) sessionStorage.setItem(this.key, JSON.stringify(this.pending));
      else sessionStorage.removeItem(this.key);
    } catch {
      // Storage is full or switched off. The entries still go to the server.
    }
  }
}
