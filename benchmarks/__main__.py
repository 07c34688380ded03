import importlib
import pkgutil
import sys

import benchmarks

modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
print("| Work | Measured | Target | | Times |\n|---|---|---|---|---|")
for name in sys.argv[1:] or [
    name for name in modules if name not in ("measure", "bare_page", "socket_visitor", "__main__", "peers")
]:
    for result in importlib.import_module(f"benchmarks.{name}").results():
        print(result, flush=True)
