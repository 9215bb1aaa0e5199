site_name: agent-telemetry
site_description: Find out which AI coding agents use your software.
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
extra_css: [site.css]
hooks: [tools/site_hooks.py]

nav:
  - index.md
  - Guides: [guides/logs.md, guides/cli.md, guides/adapt.md, guides/servers.md]
  - How to:
      - outputs.md
      - recipes.md
      - runs.md
      - delivery.md
      - report.md
      - http.md
      - mcp.md
      - hops.md
      - http-recipes.md
      - queries.md
      - migrating.md
  - Explanation: [detection.md, safety.md, performance.md, comparison.md, probe.md, architecture.md]
  - Reference:
      - api.md
      - names.md
      - words.md
      - command-line.md
      - agents.md
      - spool-format.md
  - repository/CHANGELOG.md
  - repository/CONTRIBUTING.md
not_in_nav: /repository/

theme:
  name: material
  font: false # So that a reader's browser asks no third party.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Light }

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search: { separator: '[\s\-,:=()`"/.]+' }
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            filters: public
            inherited_members: [observe]
            members_order: __all__
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
