def test_lines_and_documents(cli, write, tiny_blocks):
    long = " ".join(["word"] * 100)
    path = write("a.txt", f"USB-C, for C++\n...\n{long}\n\nThe end.\n")
    result = cli("tokenize", path, "--tokenizer", "technical")
    assert (result.status, result.out) == (0, f"usb-c for c++\n{long}\n\nthe end\n")


def test_limit(cli, write):
    result = cli("tokenize", write("a.txt", "a b\nc d\ne"), "--limit", 3)
    assert result.out == "a b\nc\n"
    assert "--limit 0" in result.err


def test_metadata_and_what_was_skipped(cli, write):
    path = write("a.csv", "text,year\nA b,1990\nA b,1991\nc,2000\n")
    flags = [path, "--text-column", "text", "--metadata", "year", "--dedupe"]
    result = cli("tokenize", *flags)
    assert result.out == "# year=1990\na b\n\n# year=2000\nc\n"
    assert "repeated documents: 1" in result.err
    last = {"document": 2, "line": 2, "tokens": ["c"], "metadata": {"year": "2000"}}
    assert cli("tokenize", *flags, "--json").json()["lines"][-1] == last
    assert cli("tokenize", *flags, "--csv").out.splitlines()[-1] == "2,2,2000,c"


def test_max_vocab_counts_the_whole_corpus(cli, write):
    result = cli("tokenize", write("a.txt", "a b c\nc c b"), "--max-vocab", 2, "--limit", 2)
    assert result.out == "b c\n"
    assert "Read 6 tokens" in result.err
