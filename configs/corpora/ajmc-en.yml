# English commentaries on Sophocles' Ajax, with the shared task's own split. A document is a page.
version: 1
title: AjMC, English
credit: The AjMC dataset, in HIPE-2022 by Ehrmann, Romanello, Najem-Meyer, Doucet and Clematide (2022)
licence: CC BY 4.0
download:
  repository: hipe-eval/HIPE-2022-data
  commit: 147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea
  folder: hipe2022
  checksums: configs/checksums/ajmc-en.sha256
source:
  train: assets/hipe2022/data/v2.1/ajmc/en/HIPE-2022-v2.1-ajmc-train-en.tsv
  dev: assets/hipe2022/data/v2.1/ajmc/en/HIPE-2022-v2.1-ajmc-dev-en.tsv
  test: assets/hipe2022/data/v2.1/ajmc/en/HIPE-2022-v2.1-ajmc-test-en.tsv
task: ner
lang: en
training: {model: frozen}
tokens: fine
groups: [author]
