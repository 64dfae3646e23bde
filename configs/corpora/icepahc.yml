# Parts of speech in 16 Icelandic texts of 1150 to 1888.
version: 1
title: IcePaHC
credit: Arnardóttir et al. (2020), UD Icelandic-IcePaHC
licence: CC BY-SA 4.0
download:
  repository: UniversalDependencies/UD_Icelandic-IcePaHC
  commit: ca72a59affd87c4b7b9067ae56efa7a694a7b4c4
  folder: ud-icepahc
  checksums: configs/checksums/icepahc.sha256
source: assets/ud-icepahc/not-to-release/CoNLLU
task: tagger
lang: is
metadata:
  filename: '^(?P<year>\d{4})\.(?P<text>[a-z]+)\d?\.(?P<genre>[a-z]+)'
derive:
  century: {from: year, bins: 100}
  genre:
    from: genre
    map: {nar: narrative, sci: science, rel: religion, bio: biography}
unit: text
groups: [century, genre]
