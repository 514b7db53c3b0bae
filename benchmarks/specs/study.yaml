# 27 fits a split. Keep the settings the same as in peers/study.py.
title: Three models and four mitigations
about: {simulated: true}
data: {path: simulated.csv}
outcomes:
  - column: event
favorable_prediction: positive
groups:
  - {column: race, privileged: White}
  - {column: sex, privileged: Male}
features: [age, race, sex, "lab_*", "dx_*"]
models:
  - name: LR
    type: logistic_regression
    params: {C: 1.0}
  - name: RF
    type: random_forest
    params: {n_estimators: 100, max_depth: 10, min_samples_leaf: 20}
  - name: GBT
    type: xgboost
    params: {n_estimators: 200, max_depth: 4, learning_rate: 0.1}
mitigations:
  - unawareness
  - resample_size
  - resample_proportion
  - reweighing
evaluation: {splits: 10}
# The peer has neither analysis.
analyses: {importance: false, proxies: false}
