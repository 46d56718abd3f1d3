"""Lists the C ABI: prototypes from the preprocessor, and numbers from a compiled program."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]
LAYERS = ("types", "container", "kernels")
COMPILER = [os.environ.get("CC", "cc"), *(f"-I{ROOT}/lib{layer}/include" for layer in LAYERS)]
SOURCE = "#include <lamina/lamina.h>\n#include <lamina/plugin.h>\n"
EXPORT = 'extern __attribute__((visibility("default"))) '
MOVING = re.compile(r"LAM_VERSION_|LAM_API$")


def run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def preprocessed():
    """The code of each of Lamina's headers, and their macros."""
    code, macros, header = {}, [], None
    for line in run(*COMPILER, "-E", "-dD", "-xc", "-", text=SOURCE).splitlines():
        if marker := re.match(r'# \d+ "(.*?(lamina/\w+\.h)?)"', line):
            header = marker[2]
        elif macro := re.match(r"#define (LAM_\w+)(\(.*?\))?", line):
            macros.append((macro[1], macro[2]))
        elif line.startswith("#undef LAM_"):
            macros = [macro for macro in macros if macro[0] != line.split()[1]]
        elif header and not line.startswith("#"):
            code[header] = f"{code.get(header, '')} {line}"
    return code, macros


def declarations(code):
    return [" ".join(part.split()) for part in re.findall(r"((?:[^;{]|\{.*?\})*);", code)]


def name_in(declaration):
    return re.search(r"\w+(?=\)\(|\[|$)", declaration)[0]


def measure(expressions):
    lines = "".join(f'printf("%lld\\n", (long long)({each}));\n' for each in expressions)
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/measure"
        source = f"{SOURCE}#include <stdio.h>\nint main(void) {{\n{lines}}}\n"
        run(*COMPILER, "-xc", "-", "-o", program, text=source)
        return dict(zip(expressions, map(int, run(program).split()), strict=True))


def layout(struct, members):
    """Gaps are facts too: an old program leaves any bytes there, so no member may move in."""
    names = [name_in(member) for member in members]
    starts = [f"offsetof({struct}, {name})" for name in names]
    sizes = [f"sizeof((({struct}*)0)->{name})" for name in names]
    number = measure([*starts, *sizes, f"sizeof({struct})"])
    bounds = [number[each] for each in (*starts, f"sizeof({struct})")]
    for member, start, size, following in zip(members, bounds, sizes, bounds[1:], strict=False):
        yield f"{start}: {member}"
        if start + number[size] < following:
            yield f"{start + number[size]}: gap"
    if names[0] != "struct_size":
        yield f"{bounds[-1]} bytes"


def exports(folder):
    for layer in LAYERS:
        library = f"liblamina-{layer}.so.1"
        for line in run("nm", "-D", "--defined-only", f"{folder}/{library}").splitlines():
            name, _, version = line.split()[-1].partition("@@")
            if version and not name.startswith("lam_private_"):
                yield name, f"{library}@{version}"


def entries(library_folder):
    code, macros = preprocessed()
    constants = [name for name, parameters in macros if not parameters and not MOVING.match(name)]
    yield from ((name, f"macro{parameters or ''}") for name, parameters in macros)
    functions = []
    for header, text in code.items():
        for declaration in declarations(text):
            if declaration.startswith(EXPORT):
                prototype = declaration.removeprefix(EXPORT)
                functions.append(re.search(r"(\w+)\(", prototype)[1])
                yield functions[-1], prototype, header
            elif declaration.startswith("enum"):
                constants += re.findall(r"(LAM_\w+) =", declaration)
            elif struct := re.fullmatch(r"typedef struct (\w+) \{(.*)\} \1", declaration):
                if struct[1] != "lam_api":
                    yield struct[1], *layout(struct[1], declarations(struct[2]))
            elif declaration.startswith("typedef"):
                yield name_in(declaration), declaration
            elif not re.match(r"struct (Arrow|DL)", declaration):  # others specify those
                raise ValueError(f"{header} has a new sort of declaration: {declaration}")
    yield from ((name, str(value)) for name, value in measure(constants).items())
    offsets = measure([f"offsetof(lam_api, {name})" for name in functions]).values()
    yield from ((name, f"lam_api+{at}") for name, at in zip(functions, offsets, strict=True))
    yield from exports(library_folder)


if __name__ == "__main__":
    for entry in entries(sys.argv[1]):
        print(*entry, sep="\t")
