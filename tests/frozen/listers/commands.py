"""Lists the commands, their options and those of the file formats, from what the programs print."""

import re
import subprocess
import sys

from lamina_kernelgen.command import _parser


def lamina(*arguments):
    command = [sys.argv[1], *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def options(text):
    spellings = re.findall(r"^ {2,10}(-[-\w]+(?:, *-[-\w]+)*)", text, re.M)
    return re.findall(r"[-\w]+", " ".join(spellings))


def entries():
    overview = lamina("--help")
    yield "lamina", *options(overview)
    commands = re.search(r"^(?:sub)?commands:\n(.*?)\n\n", overview, re.I | re.M | re.S)[1]
    for command in re.findall(r"^  (\w+)", commands, re.M):
        yield f"lamina {command}", *options(lamina(command, "--help"))
    for section in lamina("formats").split("\n\n"):
        if heading := re.match(r"(\w+) \((.*?)\):", section):
            settings = re.findall(r"^  (\w+) +(-r -w|-r|-w) ", section, re.M)
            facts = (f"{use} {name}" for name, uses in settings for use in uses.split())
            yield f"format {heading[1]}", *heading[2].split(), *facts
    for name, command in _parser()._subparsers._group_actions[0].choices.items():
        yield f"lamina-kernelgen {name}", *command._option_string_actions


if __name__ == "__main__":
    for entry in entries():
        print(*entry, sep="\t")
