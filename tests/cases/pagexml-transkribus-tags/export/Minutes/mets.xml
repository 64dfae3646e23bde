<mets xmlns="http://www.loc.gov/METS/"/>
