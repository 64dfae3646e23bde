"""The works that the methods may cite."""

_REFERENCES = {
    "Donner and Zou 2012": (
        "Donner, A. and Zou, G. Y. (2012). Closed-form confidence intervals for functions of the "
        "normal mean and standard deviation. Statistical Methods in Medical Research 21(4), "
        "347–359."
    ),
    "Dunn 1961": (
        "Dunn, O. J. (1961). Multiple comparisons among means. Journal of the American Statistical "
        "Association 56(293), 52–64."
    ),
    "Efron 1982": (
        "Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans. Philadelphia: "
        "SIAM."
    ),
    "Feldman et al. 2015": (
        "Feldman, M., Friedler, S. A., Moeller, J., Scheidegger, C. and Venkatasubramanian, S. "
        "(2015). Certifying and removing disparate impact. Proceedings of the 21st ACM SIGKDD "
        "International Conference on Knowledge Discovery and Data Mining, 259–268."
    ),
    "Honnibal et al. 2020": (
        "Honnibal, M., Montani, I., Van Landeghem, S. and Boyd, A. (2020). spaCy: Industrial-"
        "strength Natural Language Processing in Python. doi:10.5281/zenodo.1212303."
    ),
    "Kish 1965": "Kish, L. (1965). Survey Sampling. New York: Wiley.",
    "Wilson 1927": (
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
        "inference. Journal of the American Statistical Association 22, 209–212."
    ),
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in _REFERENCES.items() if citation in text]
