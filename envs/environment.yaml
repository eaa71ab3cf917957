# conda env create --file envs/environment.yaml
name: neuraltd
channels:
  - conda-forge
dependencies:
  - python =3.15
  - pip
  - pip:
      - -r requirements.lock
      - -r extras.lock
      - -e ..
