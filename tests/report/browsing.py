"""What the tests of the report in a browser share."""

PHONE, A4, DESKTOP = (390, "screen"), (718, "print"), (1150, "screen")
WIDE_TABLES = """[...document.querySelectorAll(".scroll")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.closest("[id]").id)"""
BROKEN_WORDS = r"""() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
    for (let node; (node = walker.nextNode()); ) {
        if (node.parentElement.closest("script, svg, option")) continue;
        for (const word of node.data.matchAll(/(?<![A-Za-z])[A-Za-z]{2,20}(?![A-Za-z])/g)) {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


def loaded(page):
    page.locator("#count:not(:empty)").wait_for()
    page.locator("#loading").wait_for(state="hidden")
    return page


def says(page, words):
    page.locator("#count", has_text=words).wait_for()


def lay_out(page, width, media):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
