<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
 <Page imageFilename="0001.jpg" imageWidth="900" imageHeight="1200">
  <ReadingOrder><OrderedGroup id="ro"><RegionRefIndexed index="1" regionRef="r1"/><RegionRefIndexed index="0" regionRef="r2"/></OrderedGroup></ReadingOrder>
  <TextRegion id="r1">
   <TextLine id="l2" custom="readingOrder {index:1;} person {offset:0; length:10; continued:true;} abbrev {offset:11; length:2;expansion:van;} place {offset:14; length:6;}"><TextEquiv conf="0.7"><Unicode>tje Mulder v. Zwolle.</Unicode></TextEquiv></TextLine>
   <TextLine id="l1" custom="readingOrder {index:0;} person {offset:11; length:6; continued:true;lastname:de\u0020Wit;}"><TextEquiv conf="0.9"><Unicode>Verschenen Griet¬</Unicode></TextEquiv></TextLine>
   <TextEquiv><Unicode>Verschenen Griet¬
tje Mulder v. Zwolle.</Unicode></TextEquiv>
  </TextRegion>
  <TextRegion id="r2">
   <TextLine id="l0" custom="readingOrder {index:0;} textStyle {offset:0; length:2;bold:true;} place {offset:6; length:6;}"><TextEquiv conf="0.8"><Unicode>𝔄 te Kampen</Unicode></TextEquiv></TextLine>
  </TextRegion>
 </Page>
</PcGts>
