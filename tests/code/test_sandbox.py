import asyncio
import socket
import sys
from pathlib import Path

import pytest
import wasmtime

from harness.programs import generated, native_output, written
from livingarena.engine.errors import ArenaError
from livingarena.engine.paths import sandbox_dir
from livingarena.engine.sandbox import build, runner
from livingarena.engine.subjects.code import CODE, PYTHON

# This gets round the list of allowed modules, so that the sandbox itself is what is tested.
REAL = "import sys\nos = sys.modules['os']\nload = sys.modules['importlib'].import_module\n"


async def refused(sandbox, program):
    ran = await sandbox.run(program)
    assert (await sandbox.run("print(6 * 7)")).output == "42\n"
    assert ran.error
    return ran


async def test_programs_print_what_they_print_in_cpython(sandbox):
    programs = written() + generated(250)
    for program in programs:
        ran = await sandbox.run(program)
        assert (ran.output, ran.error) == (native_output(sys.executable, program), ""), program
        assert not ran.depends_on, program
    assert len(set(programs)) > 300 and ran.python.startswith(f"{PYTHON}.")


async def test_no_file_is_read_written_or_listed(sandbox, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("plum")
    for line in (
        f"print(open({str(secret)!r}).read())",
        f"open({str(tmp_path / 'new.txt')!r}, 'w').write('x')",
        f"print(os.listdir({str(tmp_path)!r}))",
        f"print(os.stat({str(secret)!r}))",
        f"os.remove({str(secret)!r})",
    ):
        assert not (await refused(sandbox, REAL + line)).output
    assert secret.read_text() == "plum" and not (tmp_path / "new.txt").exists()


async def test_no_port_is_reached(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        ran = await refused(sandbox, f"{REAL}load('_socket').socket().connect({server.getsockname()})")
        assert "used a file, the network" in ran.error
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


async def test_neither_the_program_nor_its_worker_has_the_environment(sandbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-plum")
    assert (await sandbox.run(REAL + "print(dict(os.environ))")).output == "{}\n"
    if (held := Path(f"/proc/{(await sandbox.prepare())._process.pid}/environ")).exists():
        assert b"plum" not in held.read_bytes()


@pytest.mark.parametrize(
    ("program", "said"),
    [
        ("import datetime\nprint(datetime.datetime.now())", "the clock"),
        (REAL + "print(os.urandom(4))", "the clock"),
        ("import hashlib", "hashlib is not among"),
        ("while True: pass", "too many steps"),
        ("x = bytearray(300 * 2**20)", "MemoryError"),
        ("while True:\n    try: print('x')\n    except BaseException: break", "more than 500"),
        (
            "import functools, sys\nsys.setrecursionlimit(10**6)\n"
            "f = functools.cache(lambda n: f(n + 1))\nf(0)",
            "deep",
        ),
        ("x = 1\nreturn x", "SyntaxError"),
        ("x = 1\nprint(x / 0)", "ZeroDivisionError: division by zero (line 2)"),
        ("print(input())", "EOFError"),
        ("raise SystemExit(3)", "SystemExit"),
    ],
)
async def test_a_limit_or_an_error_ends_only_that_program(sandbox, program, said):
    assert said in (await refused(sandbox, program)).error


async def test_a_program_leaves_nothing_for_the_next(sandbox):
    await sandbox.run("import math\nmath.pi = 3")
    assert (await sandbox.run("import math\nprint(math.pi > 3)")).output == "True\n"


async def test_a_dead_worker_is_replaced_and_a_cancelled_run_does_not_leak_into_the_next(sandbox):
    (await sandbox.prepare())._process.kill()
    assert (await sandbox.run("print(1)")).output == "1\n"
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(sandbox.run("while True: pass"), 0.01)
    assert (await sandbox.run("print(2)")).output == "2\n"


@pytest.mark.parametrize(
    ("dimension", "program"),
    list(
        zip(
            CODE.names,
            (
                "print('a-b'.split('-')[0].upper() + f'{1:>3}')",
                "print(round(2.5) + 7 // -2 + 2 ** 3)",
                "d = {1: [2]}\nd.setdefault(1, []).append(3)\nprint(sorted(d.items()))",
                "for i in range(3):\n    try:\n        continue\n    finally:\n        x = i\nprint(x)",
                "def f[T](x: T, seen=[]):\n    return lambda: x\nprint(f(1)())",
                "class A:\n    def __len__(self):\n        return 2\nprint(len(A()))",
            ),
            strict=True,
        )
    ),
)
async def test_the_dimension_comes_from_the_syntax_tree(sandbox, dimension, program):
    assert (await sandbox.run(program)).dimension == dimension


async def test_an_interrupted_build_and_two_at_once_make_one_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("LIVINGARENA_HOME", str(tmp_path / "fresh"))
    begun, said = asyncio.Event(), []
    first = asyncio.create_task(runner.Sandbox().prepare(lambda *_: begun.set()))
    await begun.wait()
    first.cancel()
    await asyncio.wait([first])
    both = [runner.sandbox_version(lambda what, *_: said.append(what)) for _ in range(2)]
    assert len(set(await asyncio.gather(*both))) == 1
    assert [sum(1 for line in said if word in line) for word in ("Step 1", "Step 2", "Waiting")] == [1, 1, 1]
    assert sorted(path.suffix for path in sandbox_dir().iterdir() if path.suffix != ".lock") == [".cwasm"]


def test_a_damaged_build_is_made_again(tmp_path, monkeypatch):
    def empty(engine, sources, work, say):
        work.mkdir()
        (work / "made").write_bytes(wasmtime.component.Component(engine, "(component)").serialize())
        return work / "made"

    monkeypatch.setattr(build, "_build", empty)
    build.component(wasmtime.Engine(), tmp_path, print)
    [path] = tmp_path.glob("*.cwasm")
    path.write_bytes(b"damaged")
    build.component(wasmtime.Engine(), tmp_path, print)
    assert path.stat().st_size > 100


async def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LIVINGARENA_HOME", str(tmp_path / "file"))
    with pytest.raises(ArenaError, match="can be written"):
        await runner.Sandbox().prepare()
