"""What the wheel and the egg hold. scrapyd-deploy runs this file; all else is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

setup(
    packages=[
        *find_namespace_packages(include=["crawler_project", "crawler_project.*"], exclude=["*.__pycache__"]),
        "crawler_project.profiles",
    ],
    py_modules=["_crawler_project_egg"],
    package_dir={"crawler_project.profiles": "settings"},
    package_data={"": ["*.toml", "*.html", "*.css", "*.js", "*.po", "py.typed"]},
)
