# study.yaml with a random search. Keep the spaces the same as in peers/study.py.
title: Three tuned models and four mitigations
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
    search:
      C: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
  - name: RF
    type: random_forest
    params: {n_estimators: 100}
    search:
      max_depth: [6, 8, 10, 12]
      min_samples_leaf: [10, 20, 50]
  - name: GBT
    type: xgboost
    search:
      n_estimators: [100, 200, 400]
      max_depth: [2, 3, 4]
      learning_rate: [0.03, 0.1]
mitigations:
  - unawareness
  - resample_size
  - resample_proportion
  - reweighing
evaluation: {splits: 2, tuning: {folds: 5, draws: 10}}
# The peer has neither analysis.
analyses: {importance: false, proxies: false}
