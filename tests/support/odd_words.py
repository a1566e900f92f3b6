"""Words that a page, a chart, a spreadsheet or a shell might take for something else."""

MARKUP = "<img src=x onerror=alert(1)>"
ODD_WORDS = [
    *(MARKUP, "<b>bold</b>", "<a href='#'>a</a>", "&lt;", "%{x}", "$x$", "=sum(1)", "-1", "1984"),
    *("it's", '"$(echo)"', "a,b", "and/or", "#?&", "שלום", "مرحبا", "東京", "हिन्दी", "𝔘𝔫𝔦"),
]
