# conda-forge has no keras-tuner, so pip installs the libraries.
name: copolylib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[lab]
