# An invented sample, for trying the workflow. Its scores say nothing about real texts.
version: 1
title: Invented sample, years
note: The sample is invented. Poor OCR was planted as a gap, and gender has none.
source: assets/sample.jsonl
task: regression
label: year
lang: en
unit: writer
groups: [ocr, gender]
reference: {ocr: good}
probe:
  names: assets/wordlists/names.csv
  ocr: 0.1
