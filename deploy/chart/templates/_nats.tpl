{{/* The password of bundled NATS: the given one, else the stored one, else a new one. Empty with existingSecret. */}}
{{- define "poolkeeper.natsPassword" -}}
{{- if not .Values.nats.existingSecret -}}
  {{- /* Noted in the values, so that every template sees the same. */ -}}
  {{- if not (hasKey .Values "drawnNatsPassword") -}}
    {{- $s := include "poolkeeper.settings" . | fromJson -}}
    {{- $stored := lookup "v1" "Secret" $s.namespace (print $s.name "-nats") | dig "data" "password" "" | b64dec -}}
    {{- $_ := set .Values "drawnNatsPassword" ($stored | default (randAlphaNum 40)) -}}
  {{- end -}}
  {{- .Values.nats.password | default .Values.drawnNatsPassword -}}
{{- end -}}
{{- end -}}

{{/* How the operator reaches NATS. */}}
{{- define "poolkeeper.natsEnv" -}}
{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- $nats := .Values.nats -}}
{{- $folder := "/etc/poolkeeper/nats" -}}
{{- $plain := dict "NATS_URL" $nats.url "NATS_INSTALLATION" $nats.installation -}}
{{- $keys := dict -}}
{{- if $nats.enabled -}}
  {{- $plain = merge (dict "NATS_URL" (printf "nats://%s-nats.%s.svc:4222" $s.name $s.namespace) "NATS_USER" "poolkeeper") $plain -}}
  {{- $keys = dict "NATS_PASSWORD" "password" -}}
{{- else if and $nats.existingSecret (eq $nats.authentication "creds") -}}
  {{- $_ := set $plain "NATS_CREDS" (print $folder "/creds") -}}
{{- else if and $nats.existingSecret (eq $nats.authentication "token") -}}
  {{- $keys = dict "NATS_TOKEN" "token" -}}
{{- else if $nats.existingSecret -}}
  {{- $keys = dict "NATS_USER" "user" "NATS_PASSWORD" "password" -}}
{{- end -}}
{{- if $nats.tls.caSecret -}}
  {{- $_ := set $plain "NATS_CA" (print $folder "/ca.crt") -}}
{{- end -}}
{{- if $nats.tls.clientSecret -}}
  {{- $plain = merge (dict "NATS_CERT" (print $folder "/tls.crt") "NATS_KEY" (print $folder "/tls.key")) $plain -}}
{{- end -}}

{{- $env := list -}}
{{- range $name, $value := $plain -}}
  {{- if $value -}}
    {{- $env = append $env (dict "name" $name "value" $value) -}}
  {{- end -}}
{{- end -}}
{{- range $name, $key := $keys -}}
  {{- $secret := dict "name" ($nats.existingSecret | default (print $s.name "-nats")) "key" $key -}}
  {{- $env = append $env (dict "name" $name "valueFrom" (dict "secretKeyRef" $secret)) -}}
{{- end -}}
{{- toYaml $env -}}
{{- end -}}

{{/* The sources of the files that those variables name. */}}
{{- define "poolkeeper.natsFiles" -}}
{{- with .Values.nats -}}
{{- if .url -}}
{{- if and .existingSecret (eq .authentication "creds") }}
- secret: { name: {{ quote .existingSecret }}, items: [{ key: creds, path: creds }] }
{{- end }}
{{- with .tls.caSecret }}
- secret: { name: {{ quote . }}, items: [{ key: ca.crt, path: ca.crt }] }
{{- end }}
{{- with .tls.clientSecret }}
- secret: { name: {{ quote . }}, items: [{ key: tls.crt, path: tls.crt }, { key: tls.key, path: tls.key }] }
{{- end }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* The configuration of a bundled server. Secrets reach it through the environment. */}}
{{- define "poolkeeper.natsConfig" -}}
server_name: $SERVER_NAME
listen: ":4222"
http: ":8222"
authorization {
  user: poolkeeper
  password: $QUOTED_PASSWORD
}
jetstream {
  store_dir: "/data"
  max_memory_store: 64MB
  max_file_store: 64MB
}
{{- if gt (int .Values.nats.replicas) 1 }}
cluster {
  name: poolkeeper
  listen: ":6222"
  no_advertise: true
  authorization {
    user: route
    password: $QUOTED_PASSWORD
  }
  routes: [
    {{- range until (int .Values.nats.replicas) }}
    $ROUTE_{{ . }}
    {{- end }}
  ]
}
{{- end }}
{{ end -}}
