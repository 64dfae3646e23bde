# An invented sample, for trying the workflow. Its scores say nothing about real texts.
version: 1
title: Invented sample, years
note: The sample is invented.
source: assets/sample.jsonl
task: regression
label: year
outcome: the year of writing
lang: en
unit: writer
groups: [ocr, gender]
reference: {ocr: good}
probe:
  names: assets/wordlists/names.csv
  ocr: 0.1
