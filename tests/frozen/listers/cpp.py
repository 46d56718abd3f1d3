"""Lists the public declarations of the C++ headers, as they are written but for parameter names."""

import os
import re
import subprocess
from pathlib import Path

from clang import cindex
from clang.cindex import AccessSpecifier, CursorKind

ROOT = Path(__file__).parents[3]
FOLDERS = ("libtypes", "libcontainer", "libkernels", "bindings/cpp")
CLASSES = {CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.CLASS_TEMPLATE}
UNNAMED = {
    CursorKind.CXX_ACCESS_SPEC_DECL,
    CursorKind.STATIC_ASSERT,
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
}


def parse():
    command = [os.environ.get("CXX", "c++"), "-E", "-v", "-xc++", os.devnull]
    search = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    system = re.findall(r"^ (/\S+)$", search, re.M)
    unit = cindex.Index.create().parse(
        ROOT / "bindings/cpp/include/lamina/lamina.hpp",
        [
            *("-xc++", "-std=c++20", "-nostdinc"),
            *(f"-I{ROOT}/{folder}/include" for folder in FOLDERS),
            *(f"-isystem{folder}" for folder in system),
        ],
        options=cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )
    for problem in unit.diagnostics:
        if problem.severity >= cindex.Diagnostic.Error:
            raise ValueError(problem)
    return unit.cursor


def written(node):
    """Its text up to the body or the initializers. Where a macro writes it, or clang gives it
    no extent, as with `auto` parameters, its types stand for that."""
    text = Path(node.location.file.name).read_bytes()
    start, end = node.extent.start.offset, node.extent.end.offset
    if node.extent.start.file is None or re.match(rb"LAMINA_\w+\(", text[node.location.offset :]):
        return node.displayname
    text = bytearray(text[start:end])
    for child in node.get_children():
        if child.kind == CursorKind.PARM_DECL:
            at = child.location.offset - start
            text[at : at + len(child.spelling)] = b" " * len(child.spelling)
    code = " ".join(re.sub(r"//.*|/\*.*?\*/|\b(inline|LAMINA_\w+)\b", "", text.decode()).split())
    depth = 0
    for token in re.finditer(r"[(){]|(?<=\)) :|(?<=noexcept) :", code):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0 and token[0] not in "()":
            code = code[: token.start()]
            break
    return re.sub(r" (?=[,)])|(?<=\() ", "", code.strip(" ="))


def entries(scope, prefix):
    fields = 0
    for node in scope.get_children():
        if node.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED):
            continue
        if node.kind == CursorKind.FRIEND_DECL:
            yield from entries(node, prefix)
        elif node.kind == CursorKind.CXX_BASE_SPECIFIER and "detail::" in node.spelling:
            yield from entries(node.referenced, prefix)
        elif not node.kind.is_declaration() or node.kind in UNNAMED:
            continue
        elif node.semantic_parent != scope and scope.kind == CursorKind.NAMESPACE:
            continue  # the definition of a member that its class declares
        elif node.kind == CursorKind.NAMESPACE:
            if node.spelling != "detail":
                yield from entries(node, f"{prefix}{node.spelling}::")
        else:
            name = prefix + re.sub(r"(?<=\w)(?<!operator)<.*", "", node.spelling)
            if node.kind == CursorKind.FIELD_DECL:  # braces fill them in order
                yield name, written(node), f"field {fields}"
                fields += 1
            elif node.kind not in CLASSES:
                yield name, written(node)
            elif node.is_definition():
                yield name, written(node)
                yield from entries(node, f"{name}::")


if __name__ == "__main__":
    for namespace in parse().get_children():
        if namespace.kind == CursorKind.NAMESPACE and namespace.spelling == "lamina":
            for entry in entries(namespace, ""):
                print(*entry, sep="\t")
