# Mary Russell Mitford's journal, by Digital Mitford. Its licence keeps it from being a built-in corpus.
# Copy the journal from DigitalMitford/DM_Journal_1819-1823 at 0de7ebb8796251ca30241005cefd7fe165e77739,
# and si_Full_Staged/si.xml from DigitalMitford/DM_SiteIndex at 8f9bd9307167821aa2ca8980302d535b7624a1ee.
version: 1
source: assets/mitford/1819-1823MRMJournal.xml
register: assets/mitford/si.xml
divide_at: div[@type='entry']
task: ner
lang: en
elements: [persName, placeName]
unit: none
derive:
  year: {from: date, bins: 1}
groups: [year]
