"""One small manual, built by each of today's site generators from PyPI and npm.

Each lesson has a picture, a link "Continue" to the next, and a tab "Stoneware" that only a script or a style opens.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from PIL import Image

from benchmarks.sites import WORK

LESSONS = range(1, 5)
TAB, IN_TAB = "Stoneware", "Fire it to cone ten."
_FILLER = "Centre the clay, open it with both thumbs, and raise the wall in three even pulls. " * 4
_QUIET = {f"{name}_TELEMETRY_DISABLED": "1" for name in ("NEXT", "NUXT", "ASTRO")} | {"CI": "1", "DO_NOT_TRACK": "1"}


def text_of(lesson: int) -> str:
    return f"This is where lesson {lesson} begins."


def _after(lesson: int) -> int:
    return lesson % len(LESSONS) + 1


def _write(root: Path, files: Mapping[str, str], pictures: str) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / pictures).mkdir(parents=True, exist_ok=True)
    Image.radial_gradient("L").save(root / pictures / "wheel.png")


def _markdown(
    folder: str, link: str, tabs: str, *, home: str = "index", suffix: str = "md", top: str = "# {}\n\n"
) -> dict[str, str]:
    """`link` and `top` are formats, for a lesson's number and for a title."""
    contents = "".join(f"- [Lesson {n}]({link.format(n)})\n" for n in LESSONS)
    return {f"{folder}/{home}.{suffix}": top.format("Pottery") + contents} | {
        f"{folder}/l{n}.{suffix}": f"{top.format(f'Lesson {n}')}{text_of(n)} {_FILLER}\n\n![Wheel](./wheel.png)\n\n"
        f"{tabs}\n\n[Continue]({link.format(_after(n))})\n"
        for n in LESSONS
    }


def _lesson(n: int, link: str, tab: str) -> str:
    """As markup. `link` is a format for an address and a label."""
    onward = link.format(f"/l{_after(n)}", "Continue")
    return (
        f'<main><h1>Lesson {n}</h1><p>{text_of(n)} {_FILLER}</p><img src="/wheel.png" alt="Wheel"/>{tab}{onward}</main>'
    )


def _contents(link: str) -> str:
    return (
        "<main><h1>Pottery</h1>"
        + "".join(f"<p>{link.format(f'/l{n}', f'Lesson {n}')}</p>" for n in LESSONS)
        + "</main>"
    )


def _run(root: Path, *line: str | Path) -> None:
    subprocess.run(line, cwd=root, check=True, env=os.environ | _QUIET, stdout=subprocess.DEVNULL)


def _offline(root: Path, *line: str | Path) -> None:
    """A build may want to report to its makers."""
    _run(root, "unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *line)


def _pip(root: Path, packages: str, command: str) -> None:
    _run(root, sys.executable, "-m", "venv", "env")
    _run(root, "env/bin/pip", "install", "--quiet", *packages.split())
    _offline(root, *f"env/bin/{command}".split())


def _npm(root: Path, packages: str, command: str = "", kind: str = "module") -> None:
    (root / "package.json").write_text(json.dumps({"name": "pottery"} | ({"type": kind} if kind else {})))
    _run(root, "npm", "install", "--silent", "--no-audit", "--no-fund", *packages.split())
    if command:
        _offline(root, *f"node_modules/.bin/{command}".split())


def sphinx(root: Path) -> str:
    tabs = f"````{{tabs}}\n```{{tab}} Porcelain\nThin.\n```\n```{{tab}} {TAB}\n{IN_TAB}\n```\n````"
    files = _markdown("source", "l{}.md", tabs)
    files["source/index.md"] += "\n```{toctree}\n:glob:\n:hidden:\nl*\n```\n"
    settings = "extensions = ['myst_parser', 'sphinx_tabs.tabs']\nhtml_theme = 'sphinx_rtd_theme'"
    _write(root, files | {"source/conf.py": settings}, "source")
    _pip(root, "sphinx<9 sphinx-rtd-theme sphinx-tabs myst-parser", "sphinx-build -q source site")
    return "site"


def mkdocs(root: Path) -> str:
    settings = {
        "site_name": "Pottery", "site_url": "https://pottery.test/",
        "theme": {"name": "material", "font": False, "features": ["navigation.instant", "navigation.footer"]},
        "markdown_extensions": [{"pymdownx.tabbed": {"alternate_style": True}}],
    }  # fmt: skip
    tabs = f'=== "Porcelain"\n\n    Thin.\n\n=== "{TAB}"\n\n    {IN_TAB}'
    _write(root, _markdown("docs", "l{}.md", tabs) | {"mkdocs.yml": json.dumps(settings)}, "docs")
    _pip(root, "mkdocs<2 mkdocs-material", "mkdocs build --quiet")
    return "site"


def docusaurus(root: Path) -> str:
    tabs = (
        "import Tabs from '@theme/Tabs';\nimport TabItem from '@theme/TabItem';\n\n"
        f'<Tabs><TabItem value="Porcelain">Thin.</TabItem><TabItem value="{TAB}">{IN_TAB}</TabItem></Tabs>'
    )
    presets = [["classic", {"blog": False, "docs": {"routeBasePath": "/"}}]]
    settings = {"title": "Pottery", "url": "https://pottery.test", "baseUrl": "/", "trailingSlash": True}
    config = {"docusaurus.config.js": f"module.exports = {json.dumps(settings | {'presets': presets})}"}
    _write(root, _markdown("docs", "./l{}.mdx", tabs, suffix="mdx") | config, "docs")
    _npm(root, "@docusaurus/core@3 @docusaurus/preset-classic@3 react@19 react-dom@19", "docusaurus build", kind="")
    return "build"


def vitepress(root: Path) -> str:
    tabs = f"::: code-group\n\n```text [Porcelain]\nThin.\n```\n\n```text [{TAB}]\n{IN_TAB}\n```\n\n:::"
    settings = "export default {themeConfig: {search: {provider: 'local'}}}"
    _write(root, _markdown("docs", "./l{}", tabs) | {"docs/.vitepress/config.js": settings}, "docs")
    _npm(root, "vitepress@1", "vitepress build docs")
    return "docs/.vitepress/dist"


def starlight(root: Path) -> str:
    tabs = (
        "import {Tabs, TabItem} from '@astrojs/starlight/components';\n\n"
        f'<Tabs><TabItem label="Porcelain">Thin.</TabItem><TabItem label="{TAB}">{IN_TAB}</TabItem></Tabs>'
    )
    files = _markdown("src/content/docs", "/l{}/", tabs, suffix="mdx", top="---\ntitle: {}\n---\n\n") | {
        "astro.config.mjs": "import s from '@astrojs/starlight';export default {integrations: [s({title: 'Pottery'})]}",
        "src/content.config.ts": "import {defineCollection} from 'astro:content';"
        "import {docsLoader} from '@astrojs/starlight/loaders'; import {docsSchema} from '@astrojs/starlight/schema';"
        "export const collections = {docs: defineCollection({loader: docsLoader(), schema: docsSchema()})}",
    }
    _write(root, files, "src/content/docs")
    _npm(root, "astro@5 @astrojs/starlight@0.36 sharp", "astro build")
    return "dist"


def docsify(root: Path) -> str:
    tabs = f"<!-- tabs:start -->\n\n#### **Porcelain**\n\nThin.\n\n#### **{TAB}**\n\n{IN_TAB}\n\n<!-- tabs:end -->"
    shell = (
        "<!doctype html><meta charset=utf-8><title>Pottery</title><link rel=stylesheet href=buble.css>"
        "<div id=app></div><script>$docsify = {}</script>"
        "<script src=docsify.min.js></script><script src=docsify-tabs.min.js></script>"
    )
    _write(root, _markdown("site", "l{}.md", tabs, home="README") | {"site/index.html": shell}, "site")
    _npm(root, "docsify@4 docsify-tabs@1")
    for name in ("docsify/lib/docsify.min.js", "docsify/lib/themes/buble.css", "docsify-tabs/dist/docsify-tabs.min.js"):
        shutil.copy(root / "node_modules" / name, root / "site")
    return "site"


def nextjs(root: Path) -> str:
    link, start = '<Link href="{}">{}</Link>', "import Link from 'next/link'; export default function Page() {"
    tab = f"<p><button onClick={{() => show(true)}}>{TAB}</button>{{shown && '{IN_TAB}'}}</p>"
    files = {
        f"app/l{n}/page.js": f"'use client'; import {{useState}} from 'react'; {start}"
        f"const [shown, show] = useState(false); return {_lesson(n, link, tab)} }}"
        for n in LESSONS
    } | {
        "app/page.js": f"{start} return {_contents(link)} }}",
        "app/layout.js": "export default ({children}) => <html><body>{children}</body></html>",
        "next.config.js": "export default {output: 'export', trailingSlash: true}",
    }
    _write(root, files, "public")
    _npm(root, "next@15 react@19 react-dom@19", "next build")
    return "out"


def nuxt(root: Path) -> str:
    link = '<NuxtLink to="{}">{}</NuxtLink>'
    tab = f'<p><button @click="shown = true">{TAB}</button><b v-if="shown">{IN_TAB}</b></p>'
    state = "<script setup>const shown = ref(false)</script>"
    files = {f"pages/l{n}.vue": f"{state}<template>{_lesson(n, link, tab)}</template>" for n in LESSONS}
    _write(root, files | {"pages/index.vue": f"<template>{_contents(link)}</template>"}, "public")
    _npm(root, "nuxt@3", "nuxt generate")
    return ".output/public"


def sveltekit(root: Path) -> str:
    link = '<a href="{}/">{}</a>'
    tab = f"<p><button onclick={{() => shown = true}}>{TAB}</button>{{#if shown}}{IN_TAB}{{/if}}</p>"
    state = "<script>let shown = $state(false)</script>"
    files = {f"src/routes/l{n}/+page.svelte": state + _lesson(n, link, tab) for n in LESSONS} | {
        "src/routes/+page.svelte": _contents(link),
        "src/routes/+layout.js": "export const prerender = true, trailingSlash = 'always'",
        "src/app.html": "<!doctype html><head>%sveltekit.head%</head><body><div>%sveltekit.body%</div></body>",
        "svelte.config.js": "import make from '@sveltejs/adapter-static'; export default {kit: {adapter: make()}}",
        "vite.config.js": "import {sveltekit} from '@sveltejs/kit/vite'; export default {plugins: [sveltekit()]}",
    }
    _write(root, files, "static")
    packages = "svelte@5 vite@6 @sveltejs/kit@2 @sveltejs/adapter-static@3 @sveltejs/vite-plugin-svelte@5"
    _npm(root, packages, "vite build")
    return "build"


GENERATORS: dict[str, Callable[[Path], str]] = {
    build.__name__: build
    for build in (sphinx, mkdocs, docusaurus, vitepress, starlight, docsify, nextjs, nuxt, sveltekit)
}


def built(name: str) -> Path:
    """The folder to serve. The first call downloads and builds, which takes a minute or two."""
    root = WORK / "generators" / name
    if not (record := root / "built").exists():
        root.mkdir(parents=True, exist_ok=True)
        record.write_text(GENERATORS[name](root))
    return root / record.read_text()
