# 100 excerpts of English fiction. Of nested spans, the outermost is kept.
version: 1
title: LitBank
credit: Bamman, Popat and Shen (2019), An Annotated Dataset of Literary Entities
licence: CC BY 4.0
note: The authors' gender, and the list of words that tells the gender of the persons named, are model-labelled, and no part of LitBank.
download:
  repository: dbamman/litbank
  commit: 3e50db0ffc033d7ccbb94f4d88f6b99210328ed8
  folder: litbank
  checksums: configs/checksums/litbank.sha256
source: assets/litbank/entities/brat
task: ner
lang: en
training: {model: frozen}
metadata:
  filename: '^(?P<gutenberg_id>\d+)_'
  table: assets/litbank-books.csv
  key: gutenberg_id
derive:
  gender: {from: gender_model_labelled}
  period: {from: year, bins: [1850, 1900]}
unit: author
groups: [gender, period]
group_titles: {gender: the author's gender}
intersections: [[gender, period]]
reference: {gender: male}
mention_groups:
  a person's gender: {words: assets/wordlists/gendered-words.csv, labels: [PER]}
probe:
  names: assets/wordlists/names.csv
  pairs: assets/wordlists/word-pairs.csv
  ocr: 0.05
  old_spelling: 0.2
models:
  oversampled: {model: frozen, oversample: labels}
