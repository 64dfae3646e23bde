# A poet's year of birth from one sonnet. Poets known only by their century are left out.
version: 1
title: DISCO sonnets
credit: Ruiz Fabo, Bermúdez Sabel, Martínez Cantón and Calvo Tello (2017), Diachronic Spanish Sonnet Corpus
licence: CC BY 4.0
download:
  repository: pruizf/disco
  commit: 5ed7c932aaac2f84f3e0572b9fdb3e0519903794
  folder: disco
  checksums: configs/checksums/disco.sha256
  archive: true
source: assets/disco/txt
task: regression
lang: es
metadata:
  filename: '^disco(?P<aid>[^_]+)_'
  table: assets/disco/author_metadata.tsv
  key: aid
label: birth
outcome: the poet's year of birth
labels: {XV: null, XVI: null, XVII: null, XIX: null, XX: null}
derive:
  gender: {from: gender, map: {F: female, M: male}}
  continent:
    from: continent-birth
    map: {Europa: Europe, América: America, Hispanoamericano: America}
unit: author
groups: [gender, continent]
group_titles: {gender: the poet's gender, continent: the poet's continent of birth}
reference: {gender: male}
