# A whole novel's year, from its text without the title page.
version: 1
title: ELTeC, year
credit: English Novel Corpus (ELTeC-eng), edited by Lou Burnard, COST Action Distant Reading for European Literary History
licence: CC BY 4.0
note: These are the 40 shortest of the collection's 100 novels.
download:
  repository: COST-ELTeC/ELTeC-eng
  commit: 3db3b6738a836f0e1b276b6c9703e42f4297f978
  folder: eltec-eng
  checksums: configs/checksums/eltec.sha256
source: assets/eltec-eng/level1
task: regression
label: year
outcome: the year of first publication
lang: en
paratext: leave_out
metadata:
  filename: '^ENG(?P<year>\d{4})'
  header:
    reprints: //reprintCount/@key
    gender: //authorGender/@key
    period: //timeSlot/@key
derive:
  gender: {from: gender, map: {F: female, M: male}}
  period: {from: period, map: {T1: 1840–1859, T2: 1860–1879, T3: 1880–1899, T4: 1900–1920}}
unit: author
groups: [gender, period]
group_titles: {gender: the author's gender}
reference: {gender: male}
training: {mask_names: true}
