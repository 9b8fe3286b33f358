site_name: npuemu
site_description: An emulator of Arm Ethos-U and ST Neural-ART NPUs
use_directory_urls: false  # so that the site also works from a folder
exclude_docs: npuemu.1
hooks: [tools/manual/source_links.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - install.md
  - tutorial.md
  - Guides:
      - guides/fit-and-frame-rate.md
      - guides/accuracy-on-a-data-set.md
      - guides/a-wrong-output.md
      - guides/test-my-runtime.md
      - guides/replace-the-fvp.md
      - guides/stm32n6-with-no-board.md
      - guides/debug-firmware.md
      - guides/choose-a-chip.md
  - Primer:
      - primer/ethos-u.md
      - primer/neural-art.md
      - primer/models.md
      - glossary.md
  - evidence.md
  - Running a network:
      - usage.md
      - options.md
      - datasets.md
      - verify.md
      - findings.md
      - profile.md
      - traces.md
  - Chips and products:
      - platforms.md
      - keys.md
      - advice.md
      - workloads.md
      - energy.md
      - sweep.md
  - Model files:
      - formats.md
      - vendor-models.md
      - neural-art-files.md
      - relocatable.md
      - tflite-operators.md
      - executorch.md
  - Firmware:
      - firmware.md
      - boards.md
      - stm32n6.md
      - fvp.md
      - debugging.md
  - Libraries:
      - python.md
      - c-api.md
      - drop-in.md
      - tlm.md
  - What is modelled:
      - exactness.md
      - commands.md
      - rules.md
      - compiler-faults.md
      - timing.md
      - neural-art.md
      - cpu.md
      - operator-costs.md
      - speed.md
  - Contributing:
      - development.md
      - architecture.md
      - extending.md
      - fuzzing.md
