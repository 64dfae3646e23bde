# 1,190 questions on 240 paragraphs of Wikipedia. xquad.de.json and xquad.es.json translate them.
version: 1
title: XQuAD, English
credit: Artetxe, Ruder and Yogatama (2020), XQuAD, from SQuAD 1.1 by Rajpurkar, Zhang, Lopyrev and Liang (2016)
licence: CC BY-SA 4.0
note: The questions are from SQuAD's development set, by which the makers of a reader may have chosen it.
download:
  repository: google-deepmind/xquad
  commit: 7d30520c717524000f0d9d2f9c10a069acd9d285
  folder: xquad
  checksums: configs/checksums/xquad.sha256
source: assets/xquad/xquad.en.json
task: qa
lang: en
derive:
  article: {from: title}
unit: article
groups: [answer_length]
training:
  encoder: distilbert/distilbert-base-cased-distilled-squad
