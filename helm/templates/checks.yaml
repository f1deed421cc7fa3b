{{- /* Values that the schema allows, and that would fail only at night or in silence. */}}
{{- $plan := .Values.plan }}
{{- $top := include "exam.planTop" . }}
{{- $job := .Values.coordinator }}
{{- $extraArgs := join " " $job.extraArgs }}
{{- if regexMatch "(?m)(^|[{,.])\\s*(url|key_env|token_command|token_file|headers_env)\\s*[=.\\]]" $plan }}
{{- fail "plan: an endpoint's url, key_env, token and headers_env belong in worker.endpoints, so that they reach only the workers; keep its api and limits in the plan" }}
{{- end }}
{{- if not (or (regexMatch "(?m)^\\s*name\\s*=[^#\\n]*\\{(date|time)\\}" $top) (regexMatch "\\{(date|time)\\}" $extraArgs)) }}
{{- fail "plan: it needs a name with {date} or {time} above its first table, such as name = \"nightly/{date}\", so that each job is a new sitting and a retried job resumes it" }}
{{- end }}
{{- if gt (len $plan) 250000 }}
{{- fail "plan: a job can carry at most 250,000 bytes of it; give settings that the models share once, or split the panel between releases" }}
{{- end }}
{{- if and (regexMatch "(?m)(^|[{,])\\s*patience\\s*=" $plan) (not (include "exam.isGiven" (list . "patience"))) }}
{{- fail "plan: coordinator.patienceHours would outrank a model's own patience; give the plan a patience above its first table, for the other models" }}
{{- end }}
{{- if regexMatch "(?m)(^|[{,])\\s*(bank|path|prices)\\s*=\\s*[\"'][^/]" (trimPrefix "\ufeff" $plan) }}
{{- fail "plan: a bank's files and a price table are not beside the plan in the pod; mount them with extraVolumes and extraVolumeMounts, and give their absolute path" }}
{{- end }}
{{- if and .Values.verify.enabled (not .Values.trust) (or (regexMatch "(?m)^\\s*binder\\s*=\\s*.local" $top) (regexMatch "--binder[= ]local" $extraArgs)) }}
{{- fail "trust: with the local binder, re-verification needs the file that `exam key` prints: --set-file trust.operator=FILE" }}
{{- end }}
{{- if and (regexMatch "^@(daily|midnight)$|( +\\*){3}$" $job.schedule) (gt (int $job.deadlineHours) 22) }}
{{- fail "coordinator.deadlineHours: on a daily schedule it is at most 22, or one night's job could block the next" }}
{{- end }}
{{- if and .Values.networkPolicy.enabled .Values.monitoring.podMonitor (not .Values.networkPolicy.scrapers) }}
{{- fail "networkPolicy.scrapers must name Prometheus, or nothing is scraped and no alert can fire" }}
{{- end }}
{{- range list "name" "instance" "component" }}
{{- if hasKey $.Values.podLabels (printf "app.kubernetes.io/%s" .) }}
{{- fail (printf "podLabels: the chart selects its pods by app.kubernetes.io/%s, so use another label" .) }}
{{- end }}
{{- end }}
{{- if and .Values.proctor.enabled (or .Values.useProctor.url .Values.worker.existingSecrets .Values.worker.autoscaling.enabled .Values.grader.autoscaling.enabled) }}
{{- fail "proctor.enabled makes this release a proctor with no fleet; install the fleet as another release, and give that one useProctor" }}
{{- end }}
{{- if regexMatch "(?m)^\\s*proctor\\s*=" $top }}
{{- fail "plan: give the proctor as useProctor.url, so that the workers get it and its token too" }}
{{- end }}
{{- if and .Values.useProctor.url .Values.verify.enabled (not (contains "\"proctors\"" (values .Values.trust | join " "))) }}
{{- fail "trust: re-verification needs the file that `exam proctor key` prints: --set-file trust.proctor=FILE" }}
{{- end }}
