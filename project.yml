title: "spacy-fairtrain"
description: >-
  Train an entity recogniser or classifier on a small corpus, learn how well it works and for whom
  it works worse, and run it on the rest of the corpus. The default corpus is an invented sample.

# Change these here, or for one run: fairtrain run all --corpus litbank --model frozen
# With weasel, that is: weasel run all . --vars.corpus litbank --vars.model frozen
vars:
  # A file in configs/corpora/, without .yml, or a public corpus such as litbank.
  corpus: "sample"
  # A kind of model, such as cnn, linear, frozen or transformer, or a name under `models` in the
  # corpus file. default is that file's model or, if it names none, the task's.
  model: "default"
  # Decides the split and the training.
  seed: 0
  # -1 is the CPU.
  gpu_id: -1
  # Redo a step's work though nothing has changed.
  force: false
  # Print every table and the training log.
  verbose: false
  # suggest and review: the size of the batch, in words.
  words: 5000
  # suggest: training, test, or one group's test passages, as in gender=female. Empty is a mixture.
  focus: ""
  # annotate and network: the texts, as a file, folder, glob or zip. Empty is the corpus file's pool.
  # Use / in paths, on Windows too.
  input: ""
  # annotate: also write any of labelstudio, brat and tei, separated by commas.
  export: ""
  # compare: model names separated by commas. Empty means the quick ones.
  models: ""
  # compare, curve and mitigate: how often to train one model, to tell an effect from luck.
  seeds: 3
  # study, crossval and review: the number of folds.
  folds: 5
  # Local processes for the steps that use several. 0 is one for each core, up to four.
  workers: 0
  # annotate, network, study and crossval: the address of a Dask scheduler to use instead.
  scheduler: ""

directories: ["assets", "configs", "corpus", "scripts", "training"]

assets:
  - dest: "assets/sample.jsonl"
    description: "The invented sample. Public corpora come from the step fetch."

workflows:
  all: [fetch, convert, split, train, evaluate, report]

# No command lists deps or outputs: each step tells for itself whether anything has changed. So
# weasel's own --force has no effect, and the variable force does its job.
commands:
  - name: fetch
    help: "Download a public corpus and check its files"
    script:
      - 'python scripts/fetch.py "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --force=${vars.force}'

  - name: convert
    help: "Convert the corpus to a DocBin, accounting for every annotation"
    script:
      - 'python scripts/convert.py "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --force=${vars.force} --verbose=${vars.verbose}'

  - name: split
    help: "Split into train, dev and test by unit, stratified by label and group"
    script:
      - 'python scripts/split.py "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --force=${vars.force} --verbose=${vars.verbose}'

  - name: train
    help: "Train with spacy train, and keep model-best"
    script:
      - 'python scripts/train.py "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --force=${vars.force} --verbose=${vars.verbose}'

  - name: evaluate
    help: "Score the test set, overall and by group"
    script:
      - 'python scripts/evaluate.py "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --force=${vars.force} --verbose=${vars.verbose}'

  - name: report
    help: "Write report.html"
    script:
      - 'python scripts/report.py "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --force=${vars.force}'

  - name: study
    help: "Run all that a paper needs, with cross-validation, and write one report"
    script:
      - 'python -m spacy_fairtrain.step study "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --folds=${vars.folds} --workers=${vars.workers} "--scheduler=${vars.scheduler}" --force=${vars.force} --verbose=${vars.verbose}'

  - name: suggest
    help: "Choose the pool's next passages to annotate"
    script:
      - 'python -m spacy_fairtrain.step suggest "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --words=${vars.words} "--focus=${vars.focus}"'

  - name: review
    help: "List the annotations most likely to be wrong"
    script:
      - 'python -m spacy_fairtrain.step review "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --words=${vars.words} --folds=${vars.folds} --workers=${vars.workers} --force=${vars.force}'

  - name: crossval
    help: "Cross-validate and audit the pooled predictions"
    script:
      - 'python -m spacy_fairtrain.step crossval "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --folds=${vars.folds} --workers=${vars.workers} "--scheduler=${vars.scheduler}" --force=${vars.force}'

  - name: compare
    help: "Compare several models and a trivial baseline"
    script:
      - 'python -m spacy_fairtrain.step compare "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} "--models=${vars.models}" --seeds=${vars.seeds} --workers=${vars.workers} --force=${vars.force} --verbose=${vars.verbose}'

  - name: curve
    help: "See whether more annotation would help"
    script:
      - 'python -m spacy_fairtrain.step curve "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --seeds=${vars.seeds} --workers=${vars.workers} --force=${vars.force}'

  - name: probe
    help: "Swap names or damage the test texts, and see what changes"
    script:
      - 'python -m spacy_fairtrain.step probe "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id}'

  - name: mitigate
    help: "Try remedies for a gap"
    script:
      - 'python -m spacy_fairtrain.step mitigate "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} --seeds=${vars.seeds} --workers=${vars.workers} --force=${vars.force}'

  - name: annotate
    help: "Run the model over unannotated texts, and count"
    script:
      - 'python -m spacy_fairtrain.step annotate "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} "--input=${vars.input}" "--export=${vars.export}" --workers=${vars.workers} "--scheduler=${vars.scheduler}" --force=${vars.force}'

  - name: network
    help: "Annotate, and write who is named with whom, a map file and TEI"
    script:
      - 'python -m spacy_fairtrain.step network "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id} "--input=${vars.input}" --workers=${vars.workers} "--scheduler=${vars.scheduler}" --force=${vars.force}'

  - name: package
    help: "Build a wheel of the model, with its model card"
    script:
      - 'python -m spacy_fairtrain.step package "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed} --gpu-id=${vars.gpu_id}'

  - name: clean
    help: "Delete the corpus's generated data, models and annotations"
    script:
      - 'python -m spacy_fairtrain.step clean "--corpus=${vars.corpus}" "--model=${vars.model}" --seed=${vars.seed}'
