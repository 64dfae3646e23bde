"""Common European forenames: their short forms, and the sex of most who bear them."""

from .names import FEMALE, MALE

# A name and its other forms share a "=".
_FORENAMES = {
    FEMALE: """agnes alice amelia=emily ann=anne=anna=annie=nancy barbara bertha
        caroline=carry=carrie catherine=katherine=katharine=catharine=kitty=kate=katharina=kathe
        cecilia charlotte=lotte clara diana dorothy=dorothea=dolly=dora edith
        eleanor=elinor=ellen=nell=nelly emma emmeline esther=hester frances=fanny=fan francoise
        elizabeth=elisabeth=eliza=bess=bessy=bessie=betty=betsy=lizzy=lizzie=else georgiana
        gertrud=gertrude hannah harriet=harriette=henrietta=hetty helen=helena=helene
        honora=nora isabella=isabel=bella jane=jenny jeanne joanna=johanna judith julia=julie laura
        letitia=letty louisa=louise=luise lucy lydia margaret=margarete=peggy=meg=maggie=grete
        marianne martha=patty mary=molly=polly maria=marie matilda=mathilde rachel rebecca=becky
        rose=rosa ruth sarah=sara=sally sophia=sophie=sophy susan=susanna=susannah=sukey
        theresa=therese=teresa""",
    MALE: """adolf albert alexander=alick alfred andrew antoine anthony=tony arthur august augustus
        benjamin=ben charles=chas=charley=charlie christopher=kit daniel=dan david
        edmund edward=ned=edwd ernst francis=frank francisco=paco francois franz frederick=fred
        friedrich=fritz georg george=geo giovanni giuseppe heinrich=heinz henri henry=harry=hal
        hermann hugh humphry=humphrey isaac jacob jacques james=jas=jim=jem johann=johannes=hans
        john=jack=jno=johnny jonathan jose=pepe joseph=josef=joe juan karl=carl louis ludwig
        matthew michael nathaniel=nat nicholas=nick otto patrick=pat paul peter philip pierre
        richard=dick=richd robert=bob=robt samuel=sam=saml stephen thomas=tom=thos walter
        wilhelm=willi william=wm=will=willy=bill""",
}
FORMS = {
    form: tuple(forms.split("="))
    for names in _FORENAMES.values()
    for forms in names.split()
    for form in forms.split("=")
}
SEXES = {form: sex for sex, names in _FORENAMES.items() for form in names.replace("=", " ").split()}
