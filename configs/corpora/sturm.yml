# 174 German letters in TEI. Names in the editors' notes are left out, as the notes are.
version: 1
title: DER STURM letters
credit: DER STURM, digital edition by Marjam Trautmann and Torsten Schrade, Academy of Sciences and Literature Mainz
licence: CC BY 4.0
download:
  repository: digicademy/sturm-exist-app
  commit: 6f12eb991634b88b13da5c225935329c327c58e2
  folder: sturm
  checksums: configs/checksums/sturm.sha256
source: assets/sturm/xml/quellen/01.briefe
register: assets/sturm/xml/register
task: ner
lang: de
training: {model: frozen}
elements: [persName, placeName]
metadata:
  filename: '^Q\.01\.(?P<year>\d{4})\d{4}\.(?P<writer>[A-Z]+)'
derive:
  writer: {from: writer, map: {FMA: Franz Marc, JVH: Jacoba van Heemskerck}}
  period: {from: year, bins: [1915, 1917]}
groups: [writer, period]
