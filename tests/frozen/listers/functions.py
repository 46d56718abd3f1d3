"""Lists the registry's functions, with their parameters, defaults, results and devices."""

import inspect

from signature import facts

from lamina import _core

for function in _core.functions_from(0):
    gives = f"gives {function._output_count}"
    print(
        function.__name__, *facts(inspect.signature(function)), gives, *function.devices, sep="\t"
    )
