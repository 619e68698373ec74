site_name: twod_env
site_description: The push-your-luck dice game 2D as a reinforcement-learning benchmark
copyright: The game 2D is by skeespin. This package is under the MIT licence.
hooks: [docs/site_hooks.py, docs/site_commands.py]
extra_css: [site.css]
exclude_docs: |
  *.py
  site_search.js
not_in_nav: source/**
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

theme:
  name: material
  font: false
  icon: {logo: material/dice-multiple}
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/site_hooks.py:Settings]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            line_length: 90
            merge_init_into_class: true
            inherited_members: true
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Guides: [playing.md, agents.md, training.md, changing-the-learner.md, history.md, jax.md, evaluation.md, populations.md,
             benchmark.md, sweeps.md, contributing.md]
  - Explanations: [rules.md, measures.md, ppo.md, champion.md, grading.md, solver.md, sealed.md, intervals.md,
                 architecture.md]
  - Reference:
      [glossary.md, commands.md, environments.md, baselines.md, performance.md, formats.md,
       api-env.md, api-agents.md, api-training.md, changelog.md]
