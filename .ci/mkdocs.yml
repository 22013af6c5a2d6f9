site_name: mixwell
docs_dir: ../docs
site_dir: ../.site
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
extra_css: [site.css]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [site_hooks.py]
markdown_extensions:
  - tables
  - pymdownx.highlight: {noclasses: true, pygments_style: default}
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../framework]
          options:
            extensions: [site_hooks.py:FencedExamples]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_labels: false
            show_bases: false
            show_if_no_docstring: true
            show_signature_annotations: true
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            members_order: source
            # The constructors that attrs writes are not in the source.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            docstring_section_style: list
nav:
  - index.md
  - Tutorials:
      - tutorials/how-long.md
      - tutorials/path-coupling.md
      - tutorials/corner-flips.md
      - tutorials/spin-model.md
      - tutorials/null-model.md
      - tutorials/warm-up.md
      - tutorials/plugin.md
  - How-to guides:
      - how-to/python.md
      - how-to/starts.md
      - how-to/inspecting.md
      - how-to/observed-runs.md
      - how-to/continuous-time.md
      - how-to/martingales.md
      - how-to/proofs.md
      - how-to/plain-steps.md
      - how-to/local-coupling.md
      - how-to/sampling.md
      - how-to/means.md
      - how-to/null-models.md
      - how-to/reports.md
      - how-to/plugins.md
      - how-to/writing-spaces.md
      - how-to/writing-chains.md
      - how-to/writing-couplings.md
      - how-to/writing-metrics.md
      - how-to/writing-bounds.md
      - how-to/writing-samplers.md
      - how-to/writing-readers.md
      - how-to/testing.md
  - Reference:
      - reference/guarantees.md
      - reference/chains.md
      - reference/bounds.md
      - reference/commands.md
      - reference/options.md
      - reference/component-options.md
      - reference/files.md
      - Python for users:
          - reference/api/index.md
          - reference/api/mixwell.md
          - reference/api/plots.md
          - reference/api/martingales.md
          - reference/api/distributions.md
      - Python for plugin authors:
          - reference/api/authors.md
          - reference/api/compose.md
          - reference/api/spaces.md
          - reference/api/finite.md
          - reference/api/proofs.md
          - reference/api/sampling.md
          - reference/api/io.md
          - reference/api/numbers.md
          - reference/api/values.md
          - reference/api/rates.md
          - reference/api/limits.md
          - reference/api/testing.md
      - reference/limits.md
      - reference/performance.md
      - reference/glossary.md
      - reference/bibliography.md
  - Background:
      - background/evidence.md
      - background/sketch.md
      - background/couplings.md
      - background/influences.md
      - background/scans.md
      - background/unpicked.md
      - background/ising.md
      - background/clusters.md
      - background/slow-mixing.md
      - background/hard-core.md
      - background/lumping.md
      - background/trees.md
      - background/null-models.md
      - background/means.md
      - background/observed-runs.md
      - background/architecture.md
