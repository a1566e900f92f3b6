"""Pretrained models, against transformers' own loss and generation."""

import math

import pytest

import nearword
from support.needs import lacking
from support.service import client
from support.transformers import tiny_bert

pytestmark = pytest.mark.slow
WINDOW = 16


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A random GPT-2 whose pieces are bytes, and the product's view of it."""
    import torch
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

    from nearword.text_models.neural.causal import CausalTransformer

    torch.manual_seed(0)
    folder, pieces = (
        tmp_path_factory.mktemp("gpt"),
        ["<|endoftext|>", *sorted(ByteLevel.alphabet())],
    )
    GPT2Tokenizer({piece: n for n, piece in enumerate(pieces)}, []).save_pretrained(folder)
    sizes = {"vocab_size": len(pieces), "n_positions": WINDOW, "n_embd": 16, "n_head": 2}
    config = GPT2Config(**sizes, n_layer=1, bos_token_id=0, eos_token_id=0, initializer_range=0.5)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return CausalTransformer(str(folder))


def test_pieces_spell_the_text_though_they_split_characters(tiny):
    text = " naïve 日本 🙂 <|endoftext|>\n"
    (tokens,) = tiny.score([text])
    assert len(tokens) == len(text.encode())
    assert "".join(token for token, _, _ in tokens) == text


@pytest.mark.parametrize("length", [0, 1, WINDOW, WINDOW + 1, 3 * WINDOW + 2])
def test_a_text_of_any_length_is_scored_whole(tiny, length):
    text = ("the quick brown fox jumps over a lazy dog " * 2)[: length + 5]
    longer, shorter = tiny.score([text, text[:length]])
    assert len(shorter) == length
    assert [t[1] for t in shorter] == pytest.approx([t[1] for t in longer[:length]], abs=1e-3)


def test_generation_goes_on_past_the_window(tiny):
    text, tokens = tiny.generate("a" * 40, 3 * WINDOW, 0.0, 1)
    assert (len(tokens), "".join(tokens)) == (3 * WINDOW, text)


def test_generation_reads_each_piece_once(tiny, monkeypatch):
    run, lengths = tiny._run, []
    monkeypatch.setattr(
        tiny, "_run", lambda ids, **how: lengths.append(len(ids)) or run(ids, **how)
    )
    tiny.generate("abc", 4, 0.0, 1)
    assert lengths == [4, 1, 1, 1]


def test_an_encoder_is_refused(tmp_path):
    from nearword.text_models.neural.causal import CausalTransformer

    folder = tiny_bert(tmp_path / "bert")
    (folder / "tokenizer_config.json").write_text('{"bos_token": "[CLS]"}')
    with pytest.raises(nearword.UnknownModel, match="not a causal language model"):
        CausalTransformer(str(folder))


def test_distilgpt2_through_the_routes(untrained):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, text = "distilbert/distilgpt2", "The capital of the United"
    try:
        model, tokenizer = (k.from_pretrained(name) for k in (AutoModelForCausalLM, AutoTokenizer))
    except OSError:
        lacking(f"{name} cannot be downloaded")
    ids = tokenizer(tokenizer.bos_token + text, return_tensors="pt").input_ids
    expected = model(ids, labels=ids)
    greedy = model.generate(ids, max_new_tokens=8, do_sample=False)[0, ids.shape[1] :]
    with client(untrained, causal_model=name) as http:

        def ask(route, **body):
            return http.post(f"/v1/lm/{route}", json={"lm": "pretrained", **body}).json()

        perplexity = ask("score", texts=[text])["perplexity"]
        assert perplexity == pytest.approx(math.exp(expected.loss.item()), rel=1e-4)
        chance = pytest.approx(expected.logits[0, -1].softmax(0).max().item(), rel=1e-3)
        assert ask("next", text=text, k=1)["tokens"] == [
            {"token": " States", "label": "States", "probability": chance}
        ]
        generated = ask("generate", text=text, max_tokens=8, temperature=0)
        assert generated["text"] == tokenizer.decode(greedy)
        spaced = ask("generate", text=f"{text} ", max_tokens=8, temperature=0)
        assert f" {spaced['text']}" == generated["text"]
        assert ask("next", text=f"{text} ", k=1)["tokens"][0]["token"] == " States"
        samples = [ask("generate", max_tokens=5, seed=seed)["text"] for seed in (1, 1, 2)]
        assert samples[0] == samples[1] != samples[2]
        assert ask("next", lm=None)["lm"] == "word"
