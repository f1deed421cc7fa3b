apiVersion: v2
name: exam
description: Nightly sittings of language models on a provably fresh paper, and their re-verification
type: application
version: 0.1.0
appVersion: "0.1.0"
# Indexed jobs with a back-off limit for each index.
kubeVersion: ">=1.29.0-0"
