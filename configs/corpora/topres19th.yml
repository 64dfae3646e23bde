# Places in British newspapers of 1780 to 1870, with the shared task's own split.
version: 1
title: TopRes19th
credit: TopRes19th (doi:10.23636/r7d4-kw08), in HIPE-2022 by Ehrmann, Romanello, Najem-Meyer, Doucet and Clematide (2022)
licence: CC BY-NC-SA 4.0
download:
  repository: hipe-eval/HIPE-2022-data
  commit: 147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea
  folder: hipe2022
  checksums: configs/checksums/topres19th.sha256
source:
  train: assets/hipe2022/data/v2.1/topres19th/en/HIPE-2022-v2.1-topres19th-train-en.tsv
  dev: assets/hipe2022/data/v2.1/topres19th/en/HIPE-2022-v2.1-topres19th-dev-en.tsv
  test: assets/hipe2022/data/v2.1/topres19th/en/HIPE-2022-v2.1-topres19th-test-en.tsv
task: ner
lang: en
training: {model: frozen}
tokens: fine
derive:
  ocr_quality: {from: ocr_quality_mean, bins: [0.8, 0.88]}
  newspaper:
    from: publication_title
    map:
      Ashton and Stalybridge Reporter, etc.: Ashton Reporter
      The Ashton Reporter.: Ashton Reporter
      Dorset County Chronicle, etc.: Dorset County Chronicle
      Manchester Courier and Lancashire General Advertiser.: Manchester Courier
      The Manchester Mercury and Harrops General Advertiser: Manchester Mercury
      The Manchester Mercury; and Tuesdays General Advertiser: Manchester Mercury
      The Poole and South-Western Herald, etc.: Poole Herald
groups: [ocr_quality, decade, newspaper]
reference: {ocr_quality: 0.88 and over}
models:
  roberta: {model: frozen, encoder: FacebookAI/roberta-base}
mitigate:
  augment: {ocr: 0.05}
