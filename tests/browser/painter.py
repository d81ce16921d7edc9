"""What a person does on the canvas. Chromium's own input pipeline makes every event."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import whyscope as ws


class Painter:
    def __init__(self, visitor):
        self.visitor, self.page = visitor, visitor.page
        self.editor, self.stage = self.page.locator(".editor"), self.page.locator(".stage")
        self._devtools = self.page.context.new_cdp_session(self.page)

    def answered(self, count):
        expect(self.editor).to_have_attribute("data-answered", str(count))
        expect(self.page.locator(".editor.stale")).to_have_count(0)
        return self

    def click(self, name):
        self.editor.get_by_role("button", name=name, exact=True).click()

    def spots(self, *shares):
        box = self.stage.bounding_box()
        return [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in shares]

    def drag(self, spots, by="mouse", lift=True):
        for number, spot in enumerate(spots):
            if by == "touch":
                self.touch("touchMove" if number else "touchStart", spot)
            else:
                self._pointer("mouseMoved" if number else "mousePressed", spot, by)
        if lift and by == "touch":
            self.touch("touchEnd")
        elif lift:
            self._pointer("mouseReleased", spots[-1], by)

    def touch(self, kind, *spots):
        points = [spot | {"id": number} for number, spot in enumerate(spots)]
        self._devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def levels(self):
        listed = self.editor.evaluate("root => Array.from(root.editor.history.levels).join()")
        return np.array(listed.split(","), np.uint8).reshape(224, 224)

    def on_screen(self):
        return np.asarray(Image.open(io.BytesIO(self.stage.screenshot())).convert("RGB"), int)

    def scores(self):
        return dict(
            self.editor.locator(".scores li").evaluate_all(
                "rows => rows.map(({ dataset }) => [Number(dataset.index), Number(dataset.after)])"
            )
        )

    def download(self, folder):
        return ws.load_result(self.visitor.download("edit", "whyscope", folder))

    def _pointer(self, kind, spot, by):
        buttons = {"button": "left", "buttons": int(kind != "mouseReleased"), "clickCount": 1}
        self._devtools.send("Input.dispatchMouseEvent", {"type": kind, "pointerType": by, **spot, **buttons})
