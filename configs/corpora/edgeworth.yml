# 333 English letters of 1782-1852 in TEI. The editors also tag titles and words of kinship.
version: 1
title: Maria Edgeworth's letters
credit: The Maria Edgeworth Letters Project
licence: CC BY 4.0
download:
  repository: Maria-Edgeworth-Letters-Project/me-tei
  commit: 00c2733b3f31a283ba9b790454522763bcdd6ca3
  folder: edgeworth
  checksums: configs/checksums/edgeworth.sha256
source: assets/edgeworth/Encoded Letters
register: assets/edgeworth/People_Places_Works
task: ner
lang: en
training: {model: frozen}
elements: [persName, placeName]
# Most letters are by one writer. The scores hold for further letters of these correspondents.
unit: none
derive:
  period: {from: date, bins: [1820, 1835]}
groups: [period]
