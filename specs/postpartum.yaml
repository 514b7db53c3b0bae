# After Park et al., "Comparison of Methods to Reduce Bias From Clinical Prediction Models of
# Postpartum Depression". The study's data is private, so this runs on a simulated cohort.
# `auditgen demo postpartum --full` writes the data and runs the whole protocol.
# For your own cohort, change the path, the columns and `about`.
title: Postpartum depression and use of mental health care
about:
  simulated: true
  intended_use: To offer limited mental health support in the 60 days after a birth.
  data_source: Simulated to follow the study's printed cohort figures.

data:
  path: postpartum-simulated.csv
  id: patient_id
  include: {age: {min: 12, max: 55}, race: [White, Black]}

# The last year is held out, to stand for the model in use.
external:
  - {name: Year 2018, where: {year: 2018}}

outcomes:
  - {column: ppd, label: recognized postpartum depression}
  - {column: mental_health_use, label: a postpartum mental health visit}
favorable_prediction: positive  # those who are flagged get support

groups:
  - {column: race, privileged: White, trait: race}

features: [age, race, managed_care, preterm_birth, preeclampsia, cesarean, gestational_diabetes, "dx_*", "rx_*", "*_visits"]

models:
  - {name: LR, type: logistic_regression}
  - {name: RF, type: random_forest}
  - {name: XGB, type: xgboost}

mitigations:
  - unawareness
  - reweighing
  - {type: prejudice_remover, eta: 25, models: [LR]}
  # The study looked for a label that depends less on access to care, and had none.
  # The simulated cohort has one: a questionnaire that everyone answers.
  - {type: relabel, column: screened_positive}
  # Not in the study. It adds a method that acts after training.
  - group_thresholds

evaluation:
  splits: 5  # the study reports one; more show how much retraining moves each figure
  fractions: [0.5, 0.3, 0.2]  # train, validation, test
  threshold: youden  # the study does not say how it chose its cut-off

analyses:
  odds_ratio:  # is race linked to the recorded outcomes, beyond these risk factors?
    adjust_for: [age, managed_care, preterm_birth, preeclampsia, cesarean, gestational_diabetes, "dx_*", "rx_*", "*_visits"]
  top_risk: {share: 0.1}  # who gets support if there is room for a tenth

# The study set no limits, so these are examples.
policy:
  - {metric: eod, min: -0.1, max: 0.1, reason: A missed case goes without support.}
  - {metric: di, min: 0.8, max: 1.25, reason: Surveys find symptoms about equally common in both groups.}
primary: {model: LR}  # what page 1 and --gate are about

report: {frameworks: [tripod_ai]}
