"""The child process that runs programs, so that a crash cannot take paid calls down with it.

It reads each program as a JSON string on one line, and writes the fields of an `Execution`.
"""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wasmtime import Config, Engine, Store, Trap, WasmtimeError
from wasmtime.component import Component, Linker

from livingarena.engine.child_process import line_to_parent
from livingarena.engine.sandbox.build import component
from livingarena.engine.subjects.code import LONGEST_OUTPUT

FUEL = 10_000_000_000
"""The most instructions that a program may run.

With a limit on time, a busy machine could change a verdict.
"""
_TRIAL_FUEL = 5 * FUEL
"""The instructions allowed in a trial run, which does in Python some of what a plain run does in C."""
_VARIATIONS = 6
MEMORY = 256 * 2**20
_WASM_STACK, _THREAD_STACK = 2 * 2**20, 32 * 2**20
_TRAPS = {
    "fuel": "It took too many steps",
    "call stack exhausted": "Its recursion went too deep",
    "": "It used a file, the network, the clock or the environment, or it broke the interpreter",
}


class _Python:
    def __init__(self, engine: Engine, built: Component) -> None:
        self._engine, self._built = engine, built
        # Nothing is linked in, so there is nothing outside for a program to call.
        self._linker = Linker(engine)

    @contextmanager
    def fresh(self, fuel: int = FUEL) -> Iterator[Callable[..., Any]]:
        """Starts a new interpreter, and yields a function that calls one of its exports by name."""
        with Store(self._engine) as store:
            store.set_fuel(fuel)
            store.set_limits(memory_size=MEMORY)
            instance = self._linker.instantiate(store, self._built)

            def call(name: str, *arguments: str | int) -> Any:
                function = instance.get_func(store, name)
                assert function
                result = function(store, *arguments)
                function.post_return(store)
                return result

            yield call

    def execute(self, program: str) -> dict[str, str]:
        dimension = depends_on = ""
        try:
            with self.fresh() as call:
                dimension = call("dimension", program)
                # A program can tamper with the guest, so its reply is cut and checked again.
                output, error = (json.loads(text[: 16 * LONGEST_OUTPUT]) for text in call("run", program))
            if not error:
                depends_on = self._dependence(program)
        except (Trap, WasmtimeError, ValueError) as trap:
            # Only the cause is searched, since the backtrace above it holds the interpreter's own names.
            cause = str(trap).rpartition("Caused by")[2]
            output, error = "", next(said for sign, said in _TRAPS.items() if sign in cause)
        return {
            "output": str(output)[: LONGEST_OUTPUT + 1],
            "error": str(error)[:400],
            "dimension": dimension,
            "depends_on": depends_on[:200],
        }

    def _dependence(self, program: str) -> str:
        """Returns the machine-dependent thing on which a program's output depends, or "" if the trials find
        none.
        """
        with self.fresh(_TRIAL_FUEL) as call:
            expected, limit, varied = call("trial", program, 0)
        if met := str(json.loads(limit)):
            return met
        for variation in range(1, _VARIATIONS + 1) if varied else ():
            try:
                with self.fresh(_TRIAL_FUEL) as call:
                    result, _, _ = call("trial", program, variation)
            except (Trap, WasmtimeError):
                result = None
            if result != expected:
                return str(varied)
        return ""


def _serve(folder: Path, send: Callable[..., None]) -> None:
    config = Config()
    config.consume_fuel = True
    config.max_wasm_stack = _WASM_STACK
    engine = Engine(config)
    python = _Python(engine, component(engine, folder, lambda what: send(progress=[what, 0, 0])))
    with python.fresh() as call:
        send(ready=call("version"))
    for line in sys.stdin:
        send(**python.execute(json.loads(line)))


if __name__ == "__main__":
    # The main thread's stack may be smaller than the guest's.
    threading.stack_size(_THREAD_STACK)
    ThreadPoolExecutor(1).submit(_serve, Path(sys.argv[1]), line_to_parent()).result()
