"""A Python signature as facts that stay true when an optional parameter is added."""

from inspect import Parameter


def facts(signature):
    required = []
    for position, parameter in enumerate(signature.parameters.values()):
        kind, default = parameter.kind, parameter.default
        name = f"#{position}" if kind == Parameter.POSITIONAL_ONLY else parameter.name
        if kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            yield f"*#{position}" if kind == Parameter.VAR_POSITIONAL else "**"
            continue
        if kind == Parameter.POSITIONAL_OR_KEYWORD:
            yield f"#{position} {name}"
        if default is Parameter.empty:
            required.append(name)
        else:
            yield f"{name}={default!r}"
    yield f"needs({', '.join(required)})"
