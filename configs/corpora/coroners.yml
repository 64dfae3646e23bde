# The verdicts of 2,890 inquests. The text states the verdict, so the task is easy.
version: 1
title: Westminster coroners' inquests
credit: Sharon Howard (2018), A Catalogue of Westminster Coroners' Inquests 1760-1799, from London Lives
licence: CC BY-SA 4.0
note: These records concern deaths, suicides among them. The catalogue infers gender from first names.
download:
  repository: sharonhoward/ll-coroners
  commit: 47dd9e6ba5737627b7a5b77a549476fc85f95479
  folder: coroners
  checksums: configs/checksums/coroners.sha256
  archive: true
source: assets/coroners/coroners_inquests/wa_inq_txt
task: textcat
lang: en
metadata:
  filename: '^(?P<inquisition_img>[^_]+)_'
  table: assets/coroners/coroners_inquests/wa_coroners_inquests_v1-1.tsv
  key: inquisition_img
label: verdict
outcome: the inquest's verdict
labels:
  suicide (insane): suicide
  suicide (delirious): suicide
  suicide (felo de se): suicide
derive:
  gender: {from: gender, map: {f: female, m: male, fm: null, u: null}}
  decade: {from: doc_date, bins: 10}
  bundle: {from: lonlives_document_ref}
unit: bundle
groups: [gender, decade]
group_titles: {gender: the gender of the deceased}
reference: {gender: male}
