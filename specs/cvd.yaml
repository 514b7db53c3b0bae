# After Li et al., "Evaluating and mitigating bias in machine learning models for cardiovascular
# disease prediction". The study's data is private, so this runs on a simulated cohort.
# `auditgen demo cvd --full` writes the data and runs the whole protocol, which takes a long
# time and needs the `lstm` extra. For your own cohort, change the paths, the columns and `about`.
title: Ten-year cardiovascular risk
about:
  simulated: true
  intended_use: To pick adult outpatients for preventive cardiovascular care.
  data_source: Simulated to follow the study's printed cohort figures.

data:
  path: cvd-simulated.csv
  id: patient_id
  history: {path: cvd-simulated-visits.csv, time: days, step: 365, steps: 7}  # seven years, for the LSTM
  include: {age: {min: 18}, race: [White, Black]}

# Scored by the frozen models and thresholds. The study used All of Us here.
external:
  - name: External cohort
    history: {path: cvd-simulated-external-visits.csv, time: days, step: 365, steps: 7}
    path: cvd-simulated-external.csv

outcomes:
  - {column: cvd, label: a cardiovascular event}
favorable_prediction: positive  # those who are flagged get treatment

groups:
  - {column: race, privileged: White, trait: race}
  - {column: sex, privileged: Male, trait: sex}

# The inputs of the Pooled Cohort Equations, and then the whole health record.
features:
  pce: [age, sex, race, total_chol, hdl, sbp, bp_treated, smoker, diabetes]
  ehr: [age, sex, race, total_chol, hdl, sbp, bp_treated, smoker, diabetes, hypertension, ehr_years, dbp, bmi, ldl, triglycerides, creatinine, glucose, "dx_*", "rx_*"]

imputation:
  by: [age, sex]  # the median of people of the same age and sex, with a missing flag
  zero: [smoker, "dx_*", "rx_*"]  # what the record does not mention counts as no

models:
  - name: PCE
    type: pce
    threshold: 0.075  # the guideline's cut-off
    inputs: {total_chol: total_chol_filled, hdl: hdl_filled}  # the equations allow no gaps
    out_of_range: clip  # the study reports no exclusions; `exclude` keeps to ages 40 to 79
  - {name: LSTM, type: lstm, features: [ehr]}
  - {name: LR, type: logistic_regression, search: default}
  - {name: RF, type: random_forest, search: default}
  - {name: GBT, type: xgboost, search: default}

# Each runs once for race and once for sex.
mitigations:
  - {type: unawareness, features: [ehr]}
  - {type: resample_size, features: [ehr]}
  - {type: resample_proportion, name: duplicate_cases, method: duplicate, models: [LSTM]}  # SMOTE cannot mix visit histories
  - {type: resample_proportion, method: smote, models: [LR, RF, GBT], features: [ehr]}

evaluation:
  splits: 10
  tuning: {folds: 5, draws: 10}
  fractions: [0.6, 0.2, 0.2]  # train, validation, test
  threshold: youden
  direction: privileged_first  # print gaps as the study does: White minus Black, men minus women
  correction: bonferroni

# The study set no limits, so these are examples. Limits are always written as group against
# reference, whatever `direction` says.
policy:
  - {metric: eod, min: -0.1, max: 0.1, reason: A missed case loses preventive treatment.}
  - {metric: auroc, min: 0.7, reason: The ranking must be useful in every group.}
primary: {model: GBT, features: ehr}  # what page 1 and --gate are about

report: {frameworks: [tripod_ai, section_1557]}
