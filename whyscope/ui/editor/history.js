// The map that a list of entries leads to, with undo and redo taken into account.

import { applied } from "./painting.js";

const RECENT_MAPS = 48; // are all kept. Of older ones, one in this many is

export class History {
  constructor(base) {
    this.base = base;
    this.chain = [{ levels: base.start }];
    this.canRedo = false;
  }

  get levels() { return this.chain.at(-1).levels; }
  get canUndo() { return this.chain.length > 1; }

  // Another tab's entries may have come in before this one's, so any part of the list can be new.
  follow(entries) {
    const steps = [], undone = [], { chain } = this;
    entries.forEach(({ mark, operation }, place) => {
      if (operation.op === "undo") undone.push(...steps.splice(-1));
      else if (operation.op === "redo") steps.push(...undone.splice(-1));
      else {
        steps.push({ id: mark || place, operation });
        undone.length = 0;
      }
    });
    let same = 0;
    while (same < steps.length && chain[same + 1]?.id === steps[same].id) same++;
    while (!chain[same].levels) same--;
    chain.length = same + 1;
    for (const { id, operation } of steps.slice(same)) {
      chain.push({ id, levels: applied(operation, this.levels, this.base) });
      const old = chain.length - 1 - RECENT_MAPS;
      if (old > 0 && old % RECENT_MAPS) chain[old].levels = null;
    }
    this.canRedo = undone.length > 0;
  }
}
