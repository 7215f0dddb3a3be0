"""Programs whose output depends on the sandbox are detected, and those that only seem to are accepted."""

import sys

from harness.programs import native_output
from tests.code.test_game import play


def caught(statement):
    return f"try:\n    {statement}\n    print('yes')\nexcept Exception:\n    print('no')"


KEY = (
    "class K:\n    def __init__(self, v): self.v = v\n    def __hash__(self): return hash(self.v)\n"
    "    def __eq__(self, other): return self.v == getattr(other, 'v', other)\n"
)
DEPENDENT = {
    "import sys\nprint(sys.maxsize)": "sys.maxsize",
    "from sys import maxsize as m\nprint(m > 2 ** 32)": "sys.maxsize",
    "import sys as s\nprint(getattr(s, 'max' + 'size').bit_length())": "sys.maxsize",
    "import sys\nprint(sys.getsizeof([]))": "sys.getsizeof",
    "import sys\nprint(sys.platform)": "sys.platform",
    "import sys\nprint(sys.hash_info.width)": "sys.hash_info",
    "print([].__sizeof__())": "__sizeof__",
    "import decimal\nprint(decimal.MAX_PREC)": "MAX_PREC",
    "print(hash(2 ** 40))": "hash",
    "print(hash(0.5))": "hash",
    "print(hash(2 ** 61 - 1) == 0)": "hash",
    "print(list(map(hash, [2 ** 31])))": "hash",
    "print(hash('a') % 2)": "hash",
    "print(hash((1, 2)) > 0)": "hash",
    "print((2 ** 40).__hash__())": "hash",
    "print(eval('ha' + 'sh(2 ** 40)'))": "hash",
    KEY + "print(hash(K(2 ** 40)))": "hash",
    "print(id(1) < 2 ** 32)": "id",
    "a, b = [], []\nprint(id(a) < id(b))": "id",
    "print(id(object()) == id(object()))": "id",
    "print(len(repr(object())))": "address",
    "print(len(f'{(lambda: 0)}'))": "address",
    "import struct\nprint(struct.calcsize('P'))": "pointer",
    "from struct import Struct\nprint(Struct('2l').size)": "C long",
    "import array\nprint(array.array('l').itemsize)": "C long",
    "print(len(memoryview(bytes(16)).cast('P')))": "pointer",
    caught("len(range(10 ** 10))"): "32 bits",
    caught("'' * 2 ** 40"): "32 bits",
    caught("import itertools; itertools.islice([], 2 ** 40)"): "32 bits",
    caught("import collections; collections.deque(maxlen=2 ** 40)"): "32 bits",
    caught("bytearray(300 * 2 ** 20)"): "memory",
    caught("import os"): "module os",
    caught("from random import random"): "module random",
    caught("__import__('hashlib')"): "module hashlib",
    caught("exec('import os', {})"): "module os",
    caught("import json.tool"): "json.tool",
    caught("'я'.encode('koi8-r')"): "codec koi8_r",
    caught("b'a'.decode('shift_jis')"): "codec shift_jis",
    caught("'a'.encode('cyrillic')"): "codec iso8859_5",
    caught("open('x', 'w')"): "files",
    "def f(n):\n    try: return f(n + 1)\n    except RecursionError: return n\nprint(f(0))": "stack",
    "print({'a', 'b'})": "order of a set",
    "print(list(set('abc'))[1])": "order of a set",
    "print([*{(n, 1) for n in range(3)} | {(9, 9)}][0])": "order of a set",
    "print({'a', 'b', 'c'}.pop())": "order of a set",
    "print(''.join({'a': 1, 'b': 2}.keys() & 'ab'))": "order of a set",
}
PORTABLE = [
    "import sys\nprint(min(sys.maxsize, 4), [1, 2][: sys.maxsize], sys.version_info[0])",
    "hash, id = 3, 4\nprint(hash + id, 'sys.maxsize')",
    "print(hash(-1), hash(1.0) == hash(True), hash('a') == hash('a'), hash(0.5) == hash(1 / 2))",
    KEY + "print(len({K('a'), K('a')}), {'a': 1}[K('a')], hash(K('a')) == hash(K('a')))",
    "a = []\nb = a\nprint(id(a) == id(b), len({id(a), id(b), id(print)}))",
    "import struct\nprint(struct.calcsize('<lq'), struct.pack('>L', 1), struct.calcsize('ih'))",
    "import array\nprint(array.array('h', [1]).itemsize)",
    "print(sorted({'b', 'a'} | set('cd')), len(frozenset('aab')), {'a'}, {1, 2} == {2, 1}, {3, 1, 2})",
    "s, n = {'a', 'bb', 'ccc'}, 0\nwhile s:\n    n += len(s.pop())\nprint(n, s, type(s) is set)",
    "class A: pass\nprint('object at' in repr(A()), str(A()).startswith('<'))",
    "def f(): f()\n" + caught("f()"),
    caught("hash([])"),
    caught("2.0 ** 10000"),
    caught("float(10 ** 400)"),
    caught("(256).to_bytes(1, 'big')"),
    caught("'a'.encode('no-such-codec')"),
    caught("'é'.encode('ascii')"),
    caught("eval('1 +')"),
    caught("from math import nothing"),
    caught("raise ValueError('the list is too long')"),
    "import dataclasses, enum, typing\n@dataclasses.dataclass(frozen=True)\nclass P:\n    x: str\n"
    "print(len({P('a'), P('a')}), enum.Enum('E', 'a b').b, typing.NamedTuple('N', [('x', int)])(1))",
]


async def test_a_dependence_on_the_sandbox_is_named(sandbox):
    runs = {program: await sandbox.run(program) for program in DEPENDENT}
    assert {program: ran for program, ran in runs.items() if DEPENDENT[program] not in ran.depends_on} == {}


async def test_a_program_that_prints_the_same_everywhere_is_sound(sandbox):
    runs = {program: await sandbox.run(program) for program in PORTABLE}
    assert {program: ran for program, ran in runs.items() if ran.error or ran.depends_on} == {}
    assert all(ran.output == native_output(sys.executable, program) for program, ran in runs.items())


def test_a_dependent_program_is_vetoed_even_if_its_asker_stated_what_the_sandbox_prints():
    [row], _ = play([("print(hash(2 ** 40))", "512")], [])
    assert row["outcome"] == "self_harm" and "depends on hash" in row["veto"]
