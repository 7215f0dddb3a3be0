"""Trial runs inside the sandbox, which detect whether a program would print something else on a desktop.

A trial watches for a program hitting the sandbox's limits, which is always a fault. It also varies what
differs from machine to machine: hashes, addresses, the order of sets, `sys.maxsize` and the depth of the
stack. A program may use those, as long as it prints the same in every variation.
"""

import ast
import builtins
import encodings
import pkgutil
import re
import struct
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

NO_FILES = "a program cannot open files"
NOT_ALLOWED = "is not among the modules that a program may import"
_PORTABLE_IN_SYS = {
    *("stdin", "stdout", "stderr", "exit", "exc_info", "exception", "intern", "float_info", "maxunicode"),
    *("byteorder", "version_info", "getdefaultencoding", "getrecursionlimit", "setrecursionlimit"),
    *("get_int_max_str_digits", "set_int_max_str_digits", "settrace", "setprofile", "_getframe"),
    *("maxsize", "__name__", "__class__", "__spec__"),
}
_SIZES = {
    *("__sizeof__", "__basicsize__", "__itemsize__", "__dictoffset__", "__weakrefoffset__"),
    *("MAX_PREC", "MAX_EMAX", "MIN_EMIN", "MIN_ETINY"),
}
_TOO_BIG_FOR_A_WORD = re.compile(
    r"s?size_t|C (unsigned )?long\b|index-sized|sys\.maxsize|^(repeated|new|padded) \w+ (is|are) too long"
)
_NATIVE_WIDTH = re.compile(r"(?![<>=!]).*[lLnNP]", re.DOTALL)
_CODECS = {f"encodings.{module.name}" for module in pkgutil.iter_modules(encodings.__path__)}
_MODULUS_32, _MODULUS_64 = 2**31 - 1, 2**61 - 1
"""The moduli by which numbers are reduced when they are hashed, in a 32-bit and in a 64-bit CPython."""
_SET_OPERATIONS = (
    *("copy", "union", "intersection", "difference", "symmetric_difference"),
    *(f"__{side}{operator}__" for side in ("", "r") for operator in ("or", "and", "sub", "xor")),
)
_VARY = "__vary__"
"""The name under which a rewritten program finds `Trial.vary`."""


class Trial:
    """Alters the interpreter for one run of a program, to test whether its output depends on the machine.

    Each variation changes such things as hashes and set order. Variation 0 keeps the sandbox's own values,
    and only watches.
    """

    def __init__(self, variation: int) -> None:
        self.limit = ""
        """The first of the sandbox's limits that the program ran into, or an empty string."""
        self._used: set[str] = set()
        self._caught: set[type[BaseException]] = set()
        self._variation = variation
        self._addressed: dict[int, object] = {}
        self._sets = {base: self._reordering(base) for base in (set, frozenset)}

    def prepare(self, source: str, main: types.ModuleType) -> ast.Module:
        """Changes the interpreter and the program's module, and returns the rewritten program."""
        own = vars(main)["__builtins__"] = types.ModuleType("builtins")
        vars(own).update(vars(builtins), hash=self._hash, id=self._id)
        vars(own).update({base.__name__: subclass for base, subclass in self._sets.items()})
        vars(own).update({_VARY: self.vary, "__caught__": self._caught.add, "__exception__": sys.exception})
        program = ast.fix_missing_locations(_Rewriter(self).visit(ast.parse(source)))
        self._watch_sys()
        self._watch_native_sizes()
        self._watch_errors()
        sys.meta_path.append(self)
        sys.addaudithook(self._audit)
        sys.setrecursionlimit(sys.getrecursionlimit() + self._variation)
        assert isinstance(program, ast.Module)
        return program

    @property
    def varied(self) -> list[str]:
        """The machine-dependent things that the program used, which other variations would change."""
        return sorted(self._used | ({"the depth of the stack"} if RecursionError in self._caught else set()))

    def met(self, limit: str) -> None:
        self.limit = self.limit or limit

    def _uses(self, what: str) -> bool:
        """Notes that the program used something machine-dependent, and says whether this run alters it."""
        self._used.add(what)
        return self._variation > 0

    def find_spec(self, name: str, *_: object) -> None:
        """The last import finder, which records each module that the program wants and the sandbox lacks."""
        if name in _CODECS:
            self.met(f"the codec {name.partition('.')[2]}, which is missing here")
        elif not name.startswith("encodings."):
            self.met(f"the module {name}, which is missing here")

    def vary(self, value: Any) -> Any:
        """Makes a plain set's order vary, or widens the object addresses in a string.

        Other values are unchanged.
        """
        if type(value) is str and " at 0x" in value and self._uses("an object's address"):
            return value.replace(" at 0x", " at 0x7f0000")
        return self._sets[type(value)](value) if type(value) in self._sets else value

    def _scrambled(self, number: int) -> int:
        """Maps a number to another of 64 bits. Variation 1 flips every bit, which reverses any order."""
        if self._variation == 1:
            return ~number << 31 | ~number & 1
        mixed = pow(number + self._variation * 0x9E3779B97F4A7C15, 17, 2**64 - 59)
        return mixed - 2**63

    def _hash(self, value: Any, /) -> int:
        real = hash(value)
        # A `__hash__` method must agree with the hashes that dicts and sets compute for themselves.
        if _hashes_alike_everywhere(value) or sys._getframe(1).f_code.co_name == "__hash__":
            return real
        if not self._uses("hash"):
            return real
        try:
            numerator, denominator = value.as_integer_ratio()
            wide: int = abs(numerator) * pow(denominator, -1, _MODULUS_64) % _MODULUS_64
        except (AttributeError, OverflowError, ValueError):
            return self._scrambled(real)
        return wide if numerator >= 0 else -2 if wide == 1 else -wide

    def _id(self, value: object, /) -> int:
        if not self._uses("id"):
            return id(value)
        # Keeping the object alive exposes a program that relies on its address being reused.
        self._addressed[id(value)] = value
        return self._scrambled(id(value)) % 2**47

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "array.__new__":
            self.check_layout(arguments[0] if isinstance(arguments[0], str) else chr(arguments[0]))

    def _watch_sys(self) -> None:
        trial, frame = self, sys._getframe

        class WatchedSys(types.ModuleType):
            def __getattribute__(self, name: str) -> Any:
                if frame(1).f_globals.get("__name__") == "__main__":
                    if name == "maxsize" and trial._uses("sys.maxsize"):
                        return 2**63 - 1
                    if name not in _PORTABLE_IN_SYS:
                        trial.met(f"sys.{name}")
                return super().__getattribute__(name)

        sys.__class__ = WatchedSys

    def _watch_native_sizes(self) -> None:
        def watched(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(layout: Any, /, *arguments: Any, **options: Any) -> Any:
                self.check_layout(layout)
                return function(layout, *arguments, **options)

            return call

        for name in ("calcsize", "pack", "pack_into", "unpack", "unpack_from", "iter_unpack", "Struct"):
            setattr(struct, name, watched(getattr(struct, name)))

    def check_layout(self, layout: object) -> None:
        """Records a limit if a `struct`, `array` or `memoryview` format has a type whose size depends on the
        machine.
        """
        text = layout.decode("latin_1") if isinstance(layout, bytes) else layout
        if isinstance(text, str) and _NATIVE_WIDTH.match(text):
            self.met("the size of a C long or a pointer")

    def _watch_errors(self) -> None:
        def raised(code: types.CodeType, _offset: int, error: BaseException) -> None:
            if isinstance(error, RecursionError):
                self._caught.add(RecursionError)
            elif isinstance(error, ImportError) and str(error).endswith(NOT_ALLOWED):
                self.met(f"the module {error.name}, which may not be imported")
            elif isinstance(error, MemoryError):
                self.met("the limit on memory")
            elif (
                isinstance(error, PermissionError)
                and str(error) == NO_FILES
                and code.co_filename == "<program>"
            ):
                self.met("the lack of files")
            elif type(error) in (OverflowError, ValueError) and _TOO_BIG_FOR_A_WORD.search(str(error)):
                self.met("a number that is too big for 32 bits")

        monitoring = vars(sys)["monitoring"]  # Newer than the oldest Python that the types are checked for.
        monitoring.use_tool_id(monitoring.DEBUGGER_ID, "trial")
        monitoring.register_callback(monitoring.DEBUGGER_ID, monitoring.events.RAISE, raised)
        monitoring.set_events(monitoring.DEBUGGER_ID, monitoring.events.RAISE)

    def _reordering(self, base: Any) -> Any:
        """Returns a subclass of `set` or `frozenset` whose order varies, unless it holds only
        small integers.
        """

        def in_order(items: Any) -> Iterator[Any]:
            found = list(base.__iter__(items))
            if len(found) < 2 or all(map(_hashes_alike_everywhere, found)):
                return iter(found)
            if not self._uses("the order of a set"):
                return iter(found)
            return (found[place] for place in sorted(range(len(found)), key=self._scrambled))

        def pop(items: Any) -> Any:
            first = base.pop(items)
            if not items or _hashes_alike_everywhere(first) or not self._uses("the order of a set"):
                return first
            second = base.pop(items)
            items.add(first)
            return second

        def operation(name: str) -> Callable[..., Any]:
            return lambda *operands: self.vary(getattr(base, name)(*operands))

        methods = {name: operation(name) for name in _SET_OPERATIONS}
        methods |= {"__iter__": in_order, "__repr__": lambda items: f"{base.__name__}({list(items)})"}
        return type(base.__name__, (base,), methods | ({"pop": pop} if base is set else {}))


def _hashes_alike_everywhere(value: object) -> bool:
    whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return whole and isinstance(value, int | float) and abs(value) < _MODULUS_32


class _Rewriter(ast.NodeTransformer):
    """Rewrites a program so that its sets and formatted strings pass through `Trial.vary`.

    It also records any machine-dependent size that the program names.
    """

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._functions: list[str] = []

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name) if name in _SIZES:
                self._trial.met(name)
            case ast.Call(ast.Attribute(attr="__hash__")) if "__hash__" not in self._functions:
                self._trial.met("hash")
            case ast.Call(ast.Attribute(attr="cast"), [ast.Constant(layout), *_]):
                self._trial.check_layout(layout)
        if isinstance(node, ast.ExceptHandler):
            # With a full stack only functions that are written in C can be called, and no callback.
            node.body.insert(0, ast.parse("__caught__(__exception__().__class__)").body[0])
        # A format specification is an f-string that no call may replace.
        if hasattr(node, "format_spec") and hasattr(node, "value"):
            node.value = self.visit(node.value)
            return node
        self._functions.append(node.name if isinstance(node, ast.FunctionDef) else "")
        self.generic_visit(node)
        self._functions.pop()
        if isinstance(node, ast.expr) and _may_vary(node):
            return ast.copy_location(ast.Call(ast.Name(_VARY, ast.Load()), [node], []), node)
        return node


def _may_vary(node: ast.expr) -> bool:
    """Whether an expression may be machine-dependent: a set, an operation on dict views, or
    formatted text.
    """
    match node:
        case ast.Call(ast.Name("repr" | "str" | "ascii" | "format")):
            return True
        case ast.JoinedStr():
            return True
        case ast.BinOp(left, _, right):
            calls = (side.func for side in (left, right) if isinstance(side, ast.Call))
            return any(isinstance(call, ast.Attribute) and call.attr in ("keys", "items") for call in calls)
    return isinstance(node, ast.Set | ast.SetComp)
