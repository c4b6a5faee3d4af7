"""The settings module of a deployed egg. It makes the job run the egg's copy of the project.

scrapyd adds the egg at the end of `sys.path`, where an installed copy would hide it. This module lies outside the
package because it must run before Python chooses between the two.
"""

import os
import sys

_egg = next(entry for entry in reversed(sys.path) if entry.endswith(".egg"))
sys.path.insert(0, os.path.abspath(_egg))
# The job's child processes must choose the same copy.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))
os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler_project.settings"

from crawler_project.settings import *  # noqa: E402, F403
