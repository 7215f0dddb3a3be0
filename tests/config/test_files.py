import unicodedata

import pytest

from livingarena.engine.config.files import load_arena, save_arena
from livingarena.engine.errors import ArenaError

CLEAN = """\
players = ["openai:gpt-5.5", "modèle"]
judges = ["anthropic:claude-sonnet-4-6"]
budget = 5

[models."modèle"]
provider = "openai-compatible"
model = "checkpoint#42"
base_url = "http://127.0.0.1:8000/v1"
price = { input = 1.0, output = 4.0 }
"""
TWO = 'players = ["sim:a", "sim:b"]\n'
TABLE = '[models.m]\nprovider = "openai"\nmodel = "x"\n'


def load(tmp_path, content):
    path = tmp_path / "my arenas" / "an arena.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_arena(path)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("openai:", " OpenAI: ").replace("openai-compatible", "OpenAI_Compatible"),
        CLEAN.replace("/v1", "/v1/"),
    ],
)
def test_a_file_loads_the_same_whatever_its_line_endings_case_and_unicode_form(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "cause", "remedy"),
    [
        ("players = [", "not valid TOML", "Fix"),
        (CLEAN.encode("utf-16"), "not UTF-8", "Save it again"),
        (TWO + "round = 3", 'Unknown key "round"', '"rounds"'),
        ('players = ["sim:a"]', "two players", "Add another"),
        ('players = ["sim:a", "Sim:a"]', "twice", "self_play"),
        ('players = ["sim:a", "opnai:x"]', "Unknown provider", '"openai"'),
        ('players = ["sim:a", "gpt"]', "Unknown model", "provider:model"),
        ('players = "sim:a"', "should be a list", "Write"),
        (TWO + 'judges = ["sim:a", "sim:b"]', "even", "odd"),
        (TWO + "budget = -1", "budget", "Correct"),
        (TWO + "budget = nan", "budget", "Correct"),
        (TWO + "rounds = true", "rounds", "Correct"),
        (TWO + "games = 1000000", "over the limit", "Lower"),
        (TWO + TABLE + "games = 2", "models.m.games", "above the first"),
        (f"players = {[f'sim:{n}' for n in range(201)]}", "limit of 200", "fewer"),
        pytest.param(TWO + "#" * 1_000_000, "over the limit", "right file", id="huge"),
    ],
)
def test_the_error_for_a_bad_file_gives_its_cause_and_remedy(tmp_path, content, cause, remedy):
    with pytest.raises(ArenaError) as error:
        load(tmp_path, content)
    assert cause in error.value.cause and remedy in error.value.remedy


@pytest.mark.parametrize("line", ['api_key = "{}"', 'api_key_env = "{}"', 'base_url = "http://me:{}@host"'])
def test_a_key_pasted_into_the_file_is_refused_and_not_repeated(tmp_path, line):
    with pytest.raises(ArenaError) as error:
        load(tmp_path, TWO + TABLE + line.format("dummy-key-for-test-0042"))
    assert "dummy-key" not in str(error.value)


def test_a_saved_arena_loads_the_same_and_comments_are_kept(tmp_path):
    arena, path = load(tmp_path, CLEAN), tmp_path / "out.toml"
    assert save_arena(arena, path) is None and save_arena(arena, path) is None
    assert load_arena(path) == arena
    path.write_text(written := "# Why these two\n" + TWO)
    assert save_arena(arena, path).read_text() == written
    assert load_arena(path) == arena


def test_a_models_name_may_hold_dots_without_quotes(tmp_path):
    names = ("llama-3", "llama-3.1", "llama-3.1.5", "qwen-2.5")
    tables = "".join(f'[models.{name}]\nprovider = "sim"\nmodel = "{name}"\n' for name in names)
    arena = load(tmp_path, TWO + tables)
    assert {name: spec.model for name, spec in arena.models.items()} == {name: name for name in names}
