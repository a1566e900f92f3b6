import html
import random

import lxml.html
import pytest

from nearword.text.markup import strip_markup


@pytest.mark.parametrize(
    ("pasted", "shown"),
    [
        ("It isn&#39;t&nbsp;good &amp; <B>b</B>ad", "It isn't good & bad"),
        ("un<code>happy</code> un<!-- -->done", "unhappy undone"),
        ('<p class="great">a<br/>b</p><!-- c --><style>p {}</style>', "a b"),
        ("<a href='x'>fine</a> &lt;b&gt; &amp;lt;", "fine <b> &lt;"),
        ('<td nowrap>a<td data-x hidden-y="1" z>b<img alt="<b>c</b>"src=/d?e=f>', "a b"),
        ('<script>write("<script src=a><\\/script>")</script>b \x1b[1mc', "b c"),
    ],
)
def test_markup_is_read_as_it_shows(pasted, shown):
    assert strip_markup(pasted).split() == shown.split()


@pytest.mark.parametrize(
    "text",
    [
        "a < b, a<b, c>d, I <3 it",
        "x<y and z>2, or a<b and c=d or e>f",
        "R&D &copy=1 good&nothing <a@b.org> <https://example.org>",
        "an open <!-- hides nothing",
    ],
)
def test_what_is_not_markup_stays(text):
    assert strip_markup(text) == text


def test_inline_markup_leaves_the_text_that_lxml_finds():
    choose = random.Random(0)

    def text():
        return "".join(choose.choices("ab é<>&'\"=/-", k=choose.randrange(8)))

    def fragment(depth):
        if not depth:
            return html.escape(text())
        tag = choose.choice(["b", "code", "em", "span", "kbd"])
        title = text().replace('"', "")
        inner = "".join(fragment(choose.randrange(depth)) for _ in range(3))
        return f'<{tag} title="{title}">{inner}</{tag}><!-- {html.escape(text())} -->'

    for _ in range(300):
        page = f"<span>x{fragment(3)}</span>"
        assert strip_markup(page) == lxml.html.fromstring(page).text_content(), page
