// Generated from charts/plimsoll/values.schema.json by `npm run generate`. Do not edit.
// @ts-nocheck
"use strict";
export const validate = validate10;
export default validate10;
const schema11 = {"description":"The proxy checks its config file against this too. GatewayParameters have the settings marked x-per-gateway. After an edit, run `npm run generate`.","type":"object","additionalProperties":false,"properties":{"workers":{"x-per-gateway":true,"description":"The number of worker threads. The default is the CPUs that the proxy may use, at most 4 without a CPU limit.","type":"integer","minimum":1,"maximum":256},"session_persistence":{"type":"object","additionalProperties":false,"properties":{"secret_key_file":{"$ref":"#/definitions/path"}}},"circuit_breaker":{"description":"The circuit breaker of a Service whose policy sets none.","type":"object","additionalProperties":false,"properties":{"max_inflight_requests":{"x-per-gateway":true,"description":"The limit for each Service. 0 is no limit.","type":"integer","minimum":0,"maximum":2147483647}}},"rate_limit":{"description":"The Valkey or Redis that keeps the counts of rate limits with `scope: Gateway`.","type":"object","additionalProperties":false,"properties":{"url":{"x-per-gateway":true,"description":"`redis://[USER@]HOST[:PORT][/DB]`, or `rediss://` for TLS. It may hold no password. The release's password and CA are used only with the release's URL.","$ref":"#/definitions/storeUrl"},"timeout_ms":{"x-per-gateway":true,"description":"How long a request waits for the store before its replica limits by itself.","type":"integer","minimum":1,"maximum":60000},"password_file":{"$ref":"#/definitions/path"},"ca_file":{"$ref":"#/definitions/path"},"key_prefix":{"type":"string","pattern":"^[!-~]{0,128}$"}}},"trusted_proxies":{"x-per-gateway":true,"description":"CIDRs of the peers whose `X-Forwarded-*` headers are trusted.","type":"array","items":{"$ref":"#/definitions/cidr"}},"transport":{"x-per-gateway":true,"description":"`direct` makes the system calls for plain TCP itself. `node` uses Node's sockets.","enum":["direct","node"]},"proxy_protocol":{"x-per-gateway":true,"description":"Whether trusted proxies may name the client in a PROXY protocol header. `true` needs `trusted_proxies` beside it.","type":"boolean"},"access_log":{"x-per-gateway":true,"description":"Whether each request and stream is logged.","type":"boolean"},"access_log_headers":{"description":"The headers that the access log shows. Those that carry credentials or sessions are refused.","type":"object","additionalProperties":false,"properties":{"request":{"x-per-gateway":true,"description":"Names of request headers, logged as `requestHeaders`.","type":"array","maxItems":16,"items":{"$ref":"#/definitions/headerName"}},"response":{"x-per-gateway":true,"description":"Names of response headers, logged as `responseHeaders`.","type":"array","maxItems":16,"items":{"$ref":"#/definitions/headerName"}}}},"request_id":{"x-per-gateway":true,"description":"Whether each request has an `x-request-id`: a trusted proxy's, or else a new one.","type":"boolean"},"tracing":{"description":"OpenTelemetry tracing. It is on if the release sets an endpoint.","type":"object","additionalProperties":false,"properties":{"endpoint":{"$ref":"#/definitions/collectorUrl"},"sample_ratio":{"x-per-gateway":true,"description":"The share of requests that are traced, of those for which no trusted proxy has decided.","type":"number","minimum":0,"maximum":1}}},"zone":{"x-per-gateway":true,"description":"The zone that every proxy counts as in. The default is its node's.","type":"string"},"request_metrics":{"x-per-gateway":true,"description":"Whether requests and streams are counted in the metrics.","type":"boolean"},"external_names":{"type":"array","items":{"$ref":"#/definitions/namePattern"}},"admin":{"type":"object","additionalProperties":false,"properties":{"address":{"$ref":"#/definitions/ipAddress"}}},"shutdown":{"description":"How a proxy stops. The pod's termination grace period follows from it.","type":"object","additionalProperties":false,"properties":{"delay_seconds":{"x-per-gateway":true,"description":"How long a stopping proxy still accepts connections.","type":"integer","minimum":0,"maximum":86400},"drain_seconds":{"x-per-gateway":true,"description":"How long it then waits for the requests in flight.","type":"integer","minimum":0,"maximum":86400}}},"log_level":{"x-per-gateway":true,"description":"The least severe messages that are logged.","$ref":"#/definitions/logLevel"}},"if":{"required":["proxy_protocol"],"properties":{"proxy_protocol":{"const":true}}},"then":{"required":["trusted_proxies"],"properties":{"trusted_proxies":{"minItems":1}}},"definitions":{"path":{"type":"string"},"storeUrl":{"type":"string"},"collectorUrl":{"description":"an OTLP/HTTP base URL such as http://collector.monitoring.svc:4318, with no user, password or query","type":"string","pattern":"^(https?://([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-._~%/a-zA-Z0-9]*)?)?$"},"headerName":{"description":"a header's name such as user-agent","type":"string","pattern":"^[-_.a-zA-Z0-9]{1,128}$"},"ipAddress":{"type":"string"},"namePattern":{"description":"a name such as api.example.com or *.example.com, with no scheme or port","type":"string","pattern":"^(\\*|(\\*\\.)?[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*\\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)$"},"cidr":{"type":"string"},"logLevel":{"enum":["debug","info","warn","error","silent"]}}};
const schema12 = {"type":"string"};
const schema17 = {"description":"a header's name such as user-agent","type":"string","pattern":"^[-_.a-zA-Z0-9]{1,128}$"};
const schema19 = {"description":"an OTLP/HTTP base URL such as http://collector.monitoring.svc:4318, with no user, password or query","type":"string","pattern":"^(https?://([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-._~%/a-zA-Z0-9]*)?)?$"};
const schema20 = {"description":"a name such as api.example.com or *.example.com, with no scheme or port","type":"string","pattern":"^(\\*|(\\*\\.)?[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*\\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)$"};
const schema22 = {"enum":["debug","info","warn","error","silent"]};
const func2 = Object.prototype.hasOwnProperty;
const pattern0 = new RegExp("^[!-~]{0,128}$", "u");
const pattern1 = new RegExp("^[-_.a-zA-Z0-9]{1,128}$", "u");
const pattern3 = new RegExp("^(https?://([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-._~%/a-zA-Z0-9]*)?)?$", "u");
const pattern4 = new RegExp("^(\\*|(\\*\\.)?[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*\\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)$", "u");

function validate10(data, {instancePath="", parentData, parentDataProperty, rootData=data}={}){
let vErrors = null;
let errors = 0;
const _errs1 = errors;
let valid0 = true;
const _errs2 = errors;
if(data && typeof data == "object" && !Array.isArray(data)){
let missing0;
if((data.proxy_protocol === undefined) && (missing0 = "proxy_protocol")){
const err0 = {};
if(vErrors === null){
vErrors = [err0];
}
else {
vErrors.push(err0);
}
errors++;
}
else {
if(data.proxy_protocol !== undefined){
if(true !== data.proxy_protocol){
const err1 = {};
if(vErrors === null){
vErrors = [err1];
}
else {
vErrors.push(err1);
}
errors++;
}
}
}
}
var _valid0 = _errs2 === errors;
errors = _errs1;
if(vErrors !== null){
if(_errs1){
vErrors.length = _errs1;
}
else {
vErrors = null;
}
}
if(_valid0){
const _errs4 = errors;
if(data && typeof data == "object" && !Array.isArray(data)){
let missing1;
if((data.trusted_proxies === undefined) && (missing1 = "trusted_proxies")){
validate10.errors = [{instancePath,schemaPath:"#/then/required",keyword:"required",params:{missingProperty: missing1},schema:schema11.then.required,parentSchema:schema11.then,data}];
return false;
}
else {
if(data.trusted_proxies !== undefined){
let data1 = data.trusted_proxies;
if(Array.isArray(data1)){
if(data1.length < 1){
validate10.errors = [{instancePath:instancePath+"/trusted_proxies",schemaPath:"#/then/properties/trusted_proxies/minItems",keyword:"minItems",params:{limit: 1},schema:1,parentSchema:schema11.then.properties.trusted_proxies,data:data1}];
return false;
}
}
}
}
}
var _valid0 = _errs4 === errors;
valid0 = _valid0;
}
if(!valid0){
const err2 = {instancePath,schemaPath:"#/if",keyword:"if",params:{failingKeyword: "then"},schema:schema11.if,parentSchema:schema11,data};
if(vErrors === null){
vErrors = [err2];
}
else {
vErrors.push(err2);
}
errors++;
validate10.errors = vErrors;
return false;
}
if(errors === 0){
if(data && typeof data == "object" && !Array.isArray(data)){
const _errs6 = errors;
for(const key0 in data){
if(!(func2.call(schema11.properties, key0))){
validate10.errors = [{instancePath,schemaPath:"#/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key0},schema:false,parentSchema:schema11,data}];
return false;
break;
}
}
if(_errs6 === errors){
if(data.workers !== undefined){
let data2 = data.workers;
const _errs7 = errors;
if(!(((typeof data2 == "number") && (!(data2 % 1) && !isNaN(data2))) && (isFinite(data2)))){
validate10.errors = [{instancePath:instancePath+"/workers",schemaPath:"#/properties/workers/type",keyword:"type",params:{type: "integer"},schema:schema11.properties.workers.type,parentSchema:schema11.properties.workers,data:data2}];
return false;
}
if(errors === _errs7){
if((typeof data2 == "number") && (isFinite(data2))){
if(data2 > 256 || isNaN(data2)){
validate10.errors = [{instancePath:instancePath+"/workers",schemaPath:"#/properties/workers/maximum",keyword:"maximum",params:{comparison: "<=", limit: 256},schema:256,parentSchema:schema11.properties.workers,data:data2}];
return false;
}
else {
if(data2 < 1 || isNaN(data2)){
validate10.errors = [{instancePath:instancePath+"/workers",schemaPath:"#/properties/workers/minimum",keyword:"minimum",params:{comparison: ">=", limit: 1},schema:1,parentSchema:schema11.properties.workers,data:data2}];
return false;
}
}
}
}
var valid3 = _errs7 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.session_persistence !== undefined){
let data3 = data.session_persistence;
const _errs9 = errors;
if(errors === _errs9){
if(data3 && typeof data3 == "object" && !Array.isArray(data3)){
const _errs11 = errors;
for(const key1 in data3){
if(!(key1 === "secret_key_file")){
validate10.errors = [{instancePath:instancePath+"/session_persistence",schemaPath:"#/properties/session_persistence/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key1},schema:false,parentSchema:schema11.properties.session_persistence,data:data3}];
return false;
break;
}
}
if(_errs11 === errors){
if(data3.secret_key_file !== undefined){
let data4 = data3.secret_key_file;
if(typeof data4 !== "string"){
validate10.errors = [{instancePath:instancePath+"/session_persistence/secret_key_file",schemaPath:"#/definitions/path/type",keyword:"type",params:{type: "string"},schema:schema12.type,parentSchema:schema12,data:data4}];
return false;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/session_persistence",schemaPath:"#/properties/session_persistence/type",keyword:"type",params:{type: "object"},schema:schema11.properties.session_persistence.type,parentSchema:schema11.properties.session_persistence,data:data3}];
return false;
}
}
var valid3 = _errs9 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.circuit_breaker !== undefined){
let data5 = data.circuit_breaker;
const _errs15 = errors;
if(errors === _errs15){
if(data5 && typeof data5 == "object" && !Array.isArray(data5)){
const _errs17 = errors;
for(const key2 in data5){
if(!(key2 === "max_inflight_requests")){
validate10.errors = [{instancePath:instancePath+"/circuit_breaker",schemaPath:"#/properties/circuit_breaker/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key2},schema:false,parentSchema:schema11.properties.circuit_breaker,data:data5}];
return false;
break;
}
}
if(_errs17 === errors){
if(data5.max_inflight_requests !== undefined){
let data6 = data5.max_inflight_requests;
const _errs18 = errors;
if(!(((typeof data6 == "number") && (!(data6 % 1) && !isNaN(data6))) && (isFinite(data6)))){
validate10.errors = [{instancePath:instancePath+"/circuit_breaker/max_inflight_requests",schemaPath:"#/properties/circuit_breaker/properties/max_inflight_requests/type",keyword:"type",params:{type: "integer"},schema:schema11.properties.circuit_breaker.properties.max_inflight_requests.type,parentSchema:schema11.properties.circuit_breaker.properties.max_inflight_requests,data:data6}];
return false;
}
if(errors === _errs18){
if((typeof data6 == "number") && (isFinite(data6))){
if(data6 > 2147483647 || isNaN(data6)){
validate10.errors = [{instancePath:instancePath+"/circuit_breaker/max_inflight_requests",schemaPath:"#/properties/circuit_breaker/properties/max_inflight_requests/maximum",keyword:"maximum",params:{comparison: "<=", limit: 2147483647},schema:2147483647,parentSchema:schema11.properties.circuit_breaker.properties.max_inflight_requests,data:data6}];
return false;
}
else {
if(data6 < 0 || isNaN(data6)){
validate10.errors = [{instancePath:instancePath+"/circuit_breaker/max_inflight_requests",schemaPath:"#/properties/circuit_breaker/properties/max_inflight_requests/minimum",keyword:"minimum",params:{comparison: ">=", limit: 0},schema:0,parentSchema:schema11.properties.circuit_breaker.properties.max_inflight_requests,data:data6}];
return false;
}
}
}
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/circuit_breaker",schemaPath:"#/properties/circuit_breaker/type",keyword:"type",params:{type: "object"},schema:schema11.properties.circuit_breaker.type,parentSchema:schema11.properties.circuit_breaker,data:data5}];
return false;
}
}
var valid3 = _errs15 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.rate_limit !== undefined){
let data7 = data.rate_limit;
const _errs20 = errors;
if(errors === _errs20){
if(data7 && typeof data7 == "object" && !Array.isArray(data7)){
const _errs22 = errors;
for(const key3 in data7){
if(!(((((key3 === "url") || (key3 === "timeout_ms")) || (key3 === "password_file")) || (key3 === "ca_file")) || (key3 === "key_prefix"))){
validate10.errors = [{instancePath:instancePath+"/rate_limit",schemaPath:"#/properties/rate_limit/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key3},schema:false,parentSchema:schema11.properties.rate_limit,data:data7}];
return false;
break;
}
}
if(_errs22 === errors){
if(data7.url !== undefined){
let data8 = data7.url;
const _errs23 = errors;
if(typeof data8 !== "string"){
validate10.errors = [{instancePath:instancePath+"/rate_limit/url",schemaPath:"#/definitions/storeUrl/type",keyword:"type",params:{type: "string"},schema:schema12.type,parentSchema:schema12,data:data8}];
return false;
}
var valid7 = _errs23 === errors;
}
else {
var valid7 = true;
}
if(valid7){
if(data7.timeout_ms !== undefined){
let data9 = data7.timeout_ms;
const _errs26 = errors;
if(!(((typeof data9 == "number") && (!(data9 % 1) && !isNaN(data9))) && (isFinite(data9)))){
validate10.errors = [{instancePath:instancePath+"/rate_limit/timeout_ms",schemaPath:"#/properties/rate_limit/properties/timeout_ms/type",keyword:"type",params:{type: "integer"},schema:schema11.properties.rate_limit.properties.timeout_ms.type,parentSchema:schema11.properties.rate_limit.properties.timeout_ms,data:data9}];
return false;
}
if(errors === _errs26){
if((typeof data9 == "number") && (isFinite(data9))){
if(data9 > 60000 || isNaN(data9)){
validate10.errors = [{instancePath:instancePath+"/rate_limit/timeout_ms",schemaPath:"#/properties/rate_limit/properties/timeout_ms/maximum",keyword:"maximum",params:{comparison: "<=", limit: 60000},schema:60000,parentSchema:schema11.properties.rate_limit.properties.timeout_ms,data:data9}];
return false;
}
else {
if(data9 < 1 || isNaN(data9)){
validate10.errors = [{instancePath:instancePath+"/rate_limit/timeout_ms",schemaPath:"#/properties/rate_limit/properties/timeout_ms/minimum",keyword:"minimum",params:{comparison: ">=", limit: 1},schema:1,parentSchema:schema11.properties.rate_limit.properties.timeout_ms,data:data9}];
return false;
}
}
}
}
var valid7 = _errs26 === errors;
}
else {
var valid7 = true;
}
if(valid7){
if(data7.password_file !== undefined){
let data10 = data7.password_file;
const _errs28 = errors;
if(typeof data10 !== "string"){
validate10.errors = [{instancePath:instancePath+"/rate_limit/password_file",schemaPath:"#/definitions/path/type",keyword:"type",params:{type: "string"},schema:schema12.type,parentSchema:schema12,data:data10}];
return false;
}
var valid7 = _errs28 === errors;
}
else {
var valid7 = true;
}
if(valid7){
if(data7.ca_file !== undefined){
let data11 = data7.ca_file;
const _errs31 = errors;
if(typeof data11 !== "string"){
validate10.errors = [{instancePath:instancePath+"/rate_limit/ca_file",schemaPath:"#/definitions/path/type",keyword:"type",params:{type: "string"},schema:schema12.type,parentSchema:schema12,data:data11}];
return false;
}
var valid7 = _errs31 === errors;
}
else {
var valid7 = true;
}
if(valid7){
if(data7.key_prefix !== undefined){
let data12 = data7.key_prefix;
const _errs34 = errors;
if(errors === _errs34){
if(typeof data12 === "string"){
if(!pattern0.test(data12)){
validate10.errors = [{instancePath:instancePath+"/rate_limit/key_prefix",schemaPath:"#/properties/rate_limit/properties/key_prefix/pattern",keyword:"pattern",params:{pattern: "^[!-~]{0,128}$"},schema:"^[!-~]{0,128}$",parentSchema:schema11.properties.rate_limit.properties.key_prefix,data:data12}];
return false;
}
}
else {
validate10.errors = [{instancePath:instancePath+"/rate_limit/key_prefix",schemaPath:"#/properties/rate_limit/properties/key_prefix/type",keyword:"type",params:{type: "string"},schema:schema11.properties.rate_limit.properties.key_prefix.type,parentSchema:schema11.properties.rate_limit.properties.key_prefix,data:data12}];
return false;
}
}
var valid7 = _errs34 === errors;
}
else {
var valid7 = true;
}
}
}
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/rate_limit",schemaPath:"#/properties/rate_limit/type",keyword:"type",params:{type: "object"},schema:schema11.properties.rate_limit.type,parentSchema:schema11.properties.rate_limit,data:data7}];
return false;
}
}
var valid3 = _errs20 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.trusted_proxies !== undefined){
let data13 = data.trusted_proxies;
const _errs36 = errors;
if(errors === _errs36){
if(Array.isArray(data13)){
var valid11 = true;
const len0 = data13.length;
for(let i0=0; i0<len0; i0++){
let data14 = data13[i0];
const _errs38 = errors;
if(typeof data14 !== "string"){
validate10.errors = [{instancePath:instancePath+"/trusted_proxies/" + i0,schemaPath:"#/definitions/cidr/type",keyword:"type",params:{type: "string"},schema:schema12.type,parentSchema:schema12,data:data14}];
return false;
}
var valid11 = _errs38 === errors;
if(!valid11){
break;
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/trusted_proxies",schemaPath:"#/properties/trusted_proxies/type",keyword:"type",params:{type: "array"},schema:schema11.properties.trusted_proxies.type,parentSchema:schema11.properties.trusted_proxies,data:data13}];
return false;
}
}
var valid3 = _errs36 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.transport !== undefined){
let data15 = data.transport;
const _errs41 = errors;
if(!((data15 === "direct") || (data15 === "node"))){
validate10.errors = [{instancePath:instancePath+"/transport",schemaPath:"#/properties/transport/enum",keyword:"enum",params:{allowedValues: schema11.properties.transport.enum},schema:schema11.properties.transport.enum,parentSchema:schema11.properties.transport,data:data15}];
return false;
}
var valid3 = _errs41 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.proxy_protocol !== undefined){
let data16 = data.proxy_protocol;
const _errs42 = errors;
if(typeof data16 !== "boolean"){
validate10.errors = [{instancePath:instancePath+"/proxy_protocol",schemaPath:"#/properties/proxy_protocol/type",keyword:"type",params:{type: "boolean"},schema:schema11.properties.proxy_protocol.type,parentSchema:schema11.properties.proxy_protocol,data:data16}];
return false;
}
var valid3 = _errs42 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.access_log !== undefined){
let data17 = data.access_log;
const _errs44 = errors;
if(typeof data17 !== "boolean"){
validate10.errors = [{instancePath:instancePath+"/access_log",schemaPath:"#/properties/access_log/type",keyword:"type",params:{type: "boolean"},schema:schema11.properties.access_log.type,parentSchema:schema11.properties.access_log,data:data17}];
return false;
}
var valid3 = _errs44 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.access_log_headers !== undefined){
let data18 = data.access_log_headers;
const _errs46 = errors;
if(errors === _errs46){
if(data18 && typeof data18 == "object" && !Array.isArray(data18)){
const _errs48 = errors;
for(const key4 in data18){
if(!((key4 === "request") || (key4 === "response"))){
validate10.errors = [{instancePath:instancePath+"/access_log_headers",schemaPath:"#/properties/access_log_headers/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key4},schema:false,parentSchema:schema11.properties.access_log_headers,data:data18}];
return false;
break;
}
}
if(_errs48 === errors){
if(data18.request !== undefined){
let data19 = data18.request;
const _errs49 = errors;
if(errors === _errs49){
if(Array.isArray(data19)){
if(data19.length > 16){
validate10.errors = [{instancePath:instancePath+"/access_log_headers/request",schemaPath:"#/properties/access_log_headers/properties/request/maxItems",keyword:"maxItems",params:{limit: 16},schema:16,parentSchema:schema11.properties.access_log_headers.properties.request,data:data19}];
return false;
}
else {
var valid14 = true;
const len1 = data19.length;
for(let i1=0; i1<len1; i1++){
let data20 = data19[i1];
const _errs51 = errors;
const _errs52 = errors;
if(errors === _errs52){
if(typeof data20 === "string"){
if(!pattern1.test(data20)){
validate10.errors = [{instancePath:instancePath+"/access_log_headers/request/" + i1,schemaPath:"#/definitions/headerName/pattern",keyword:"pattern",params:{pattern: "^[-_.a-zA-Z0-9]{1,128}$"},schema:"^[-_.a-zA-Z0-9]{1,128}$",parentSchema:schema17,data:data20}];
return false;
}
}
else {
validate10.errors = [{instancePath:instancePath+"/access_log_headers/request/" + i1,schemaPath:"#/definitions/headerName/type",keyword:"type",params:{type: "string"},schema:schema17.type,parentSchema:schema17,data:data20}];
return false;
}
}
var valid14 = _errs51 === errors;
if(!valid14){
break;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/access_log_headers/request",schemaPath:"#/properties/access_log_headers/properties/request/type",keyword:"type",params:{type: "array"},schema:schema11.properties.access_log_headers.properties.request.type,parentSchema:schema11.properties.access_log_headers.properties.request,data:data19}];
return false;
}
}
var valid13 = _errs49 === errors;
}
else {
var valid13 = true;
}
if(valid13){
if(data18.response !== undefined){
let data21 = data18.response;
const _errs54 = errors;
if(errors === _errs54){
if(Array.isArray(data21)){
if(data21.length > 16){
validate10.errors = [{instancePath:instancePath+"/access_log_headers/response",schemaPath:"#/properties/access_log_headers/properties/response/maxItems",keyword:"maxItems",params:{limit: 16},schema:16,parentSchema:schema11.properties.access_log_headers.properties.response,data:data21}];
return false;
}
else {
var valid16 = true;
const len2 = data21.length;
for(let i2=0; i2<len2; i2++){
let data22 = data21[i2];
const _errs56 = errors;
const _errs57 = errors;
if(errors === _errs57){
if(typeof data22 === "string"){
if(!pattern1.test(data22)){
validate10.errors = [{instancePath:instancePath+"/access_log_headers/response/" + i2,schemaPath:"#/definitions/headerName/pattern",keyword:"pattern",params:{pattern: "^[-_.a-zA-Z0-9]{1,128}$"},schema:"^[-_.a-zA-Z0-9]{1,128}$",parentSchema:schema17,data:data22}];
return false;
}
}
else {
validate10.errors = [{instancePath:instancePath+"/access_log_headers/response/" + i2,schemaPath:"#/definitions/headerName/type",keyword:"type",params:{type: "string"},schema:schema17.type,parentSchema:schema17,data:data22}];
return false;
}
}
var valid16 = _errs56 === errors;
if(!valid16){
break;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/access_log_headers/response",schemaPath:"#/properties/access_log_headers/properties/response/type",keyword:"type",params:{type: "array"},schema:schema11.properties.access_log_headers.properties.response.type,parentSchema:schema11.properties.access_log_headers.properties.response,data:data21}];
return false;
}
}
var valid13 = _errs54 === errors;
}
else {
var valid13 = true;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/access_log_headers",schemaPath:"#/properties/access_log_headers/type",keyword:"type",params:{type: "object"},schema:schema11.properties.access_log_headers.type,parentSchema:schema11.properties.access_log_headers,data:data18}];
return false;
}
}
var valid3 = _errs46 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.request_id !== undefined){
let data23 = data.request_id;
const _errs59 = errors;
if(typeof data23 !== "boolean"){
validate10.errors = [{instancePath:instancePath+"/request_id",schemaPath:"#/properties/request_id/type",keyword:"type",params:{type: "boolean"},schema:schema11.properties.request_id.type,parentSchema:schema11.properties.request_id,data:data23}];
return false;
}
var valid3 = _errs59 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.tracing !== undefined){
let data24 = data.tracing;
const _errs61 = errors;
if(errors === _errs61){
if(data24 && typeof data24 == "object" && !Array.isArray(data24)){
const _errs63 = errors;
for(const key5 in data24){
if(!((key5 === "endpoint") || (key5 === "sample_ratio"))){
validate10.errors = [{instancePath:instancePath+"/tracing",schemaPath:"#/properties/tracing/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key5},schema:false,parentSchema:schema11.properties.tracing,data:data24}];
return false;
break;
}
}
if(_errs63 === errors){
if(data24.endpoint !== undefined){
let data25 = data24.endpoint;
const _errs64 = errors;
const _errs65 = errors;
if(errors === _errs65){
if(typeof data25 === "string"){
if(!pattern3.test(data25)){
validate10.errors = [{instancePath:instancePath+"/tracing/endpoint",schemaPath:"#/definitions/collectorUrl/pattern",keyword:"pattern",params:{pattern: "^(https?://([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-._~%/a-zA-Z0-9]*)?)?$"},schema:"^(https?://([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-._~%/a-zA-Z0-9]*)?)?$",parentSchema:schema19,data:data25}];
return false;
}
}
else {
validate10.errors = [{instancePath:instancePath+"/tracing/endpoint",schemaPath:"#/definitions/collectorUrl/type",keyword:"type",params:{type: "string"},schema:schema19.type,parentSchema:schema19,data:data25}];
return false;
}
}
var valid18 = _errs64 === errors;
}
else {
var valid18 = true;
}
if(valid18){
if(data24.sample_ratio !== undefined){
let data26 = data24.sample_ratio;
const _errs67 = errors;
if(errors === _errs67){
if((typeof data26 == "number") && (isFinite(data26))){
if(data26 > 1 || isNaN(data26)){
validate10.errors = [{instancePath:instancePath+"/tracing/sample_ratio",schemaPath:"#/properties/tracing/properties/sample_ratio/maximum",keyword:"maximum",params:{comparison: "<=", limit: 1},schema:1,parentSchema:schema11.properties.tracing.properties.sample_ratio,data:data26}];
return false;
}
else {
if(data26 < 0 || isNaN(data26)){
validate10.errors = [{instancePath:instancePath+"/tracing/sample_ratio",schemaPath:"#/properties/tracing/properties/sample_ratio/minimum",keyword:"minimum",params:{comparison: ">=", limit: 0},schema:0,parentSchema:schema11.properties.tracing.properties.sample_ratio,data:data26}];
return false;
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/tracing/sample_ratio",schemaPath:"#/properties/tracing/properties/sample_ratio/type",keyword:"type",params:{type: "number"},schema:schema11.properties.tracing.properties.sample_ratio.type,parentSchema:schema11.properties.tracing.properties.sample_ratio,data:data26}];
return false;
}
}
var valid18 = _errs67 === errors;
}
else {
var valid18 = true;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/tracing",schemaPath:"#/properties/tracing/type",keyword:"type",params:{type: "object"},schema:schema11.properties.tracing.type,parentSchema:schema11.properties.tracing,data:data24}];
return false;
}
}
var valid3 = _errs61 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.zone !== undefined){
let data27 = data.zone;
const _errs69 = errors;
if(typeof data27 !== "string"){
validate10.errors = [{instancePath:instancePath+"/zone",schemaPath:"#/properties/zone/type",keyword:"type",params:{type: "string"},schema:schema11.properties.zone.type,parentSchema:schema11.properties.zone,data:data27}];
return false;
}
var valid3 = _errs69 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.request_metrics !== undefined){
let data28 = data.request_metrics;
const _errs71 = errors;
if(typeof data28 !== "boolean"){
validate10.errors = [{instancePath:instancePath+"/request_metrics",schemaPath:"#/properties/request_metrics/type",keyword:"type",params:{type: "boolean"},schema:schema11.properties.request_metrics.type,parentSchema:schema11.properties.request_metrics,data:data28}];
return false;
}
var valid3 = _errs71 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.external_names !== undefined){
let data29 = data.external_names;
const _errs73 = errors;
if(errors === _errs73){
if(Array.isArray(data29)){
var valid20 = true;
const len3 = data29.length;
for(let i3=0; i3<len3; i3++){
let data30 = data29[i3];
const _errs75 = errors;
const _errs76 = errors;
if(errors === _errs76){
if(typeof data30 === "string"){
if(!pattern4.test(data30)){
validate10.errors = [{instancePath:instancePath+"/external_names/" + i3,schemaPath:"#/definitions/namePattern/pattern",keyword:"pattern",params:{pattern: "^(\\*|(\\*\\.)?[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*\\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)$"},schema:"^(\\*|(\\*\\.)?[A-Za-z0-9_-]+(\\.[A-Za-z0-9_-]+)*\\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)$",parentSchema:schema20,data:data30}];
return false;
}
}
else {
validate10.errors = [{instancePath:instancePath+"/external_names/" + i3,schemaPath:"#/definitions/namePattern/type",keyword:"type",params:{type: "string"},schema:schema20.type,parentSchema:schema20,data:data30}];
return false;
}
}
var valid20 = _errs75 === errors;
if(!valid20){
break;
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/external_names",schemaPath:"#/properties/external_names/type",keyword:"type",params:{type: "array"},schema:schema11.properties.external_names.type,parentSchema:schema11.properties.external_names,data:data29}];
return false;
}
}
var valid3 = _errs73 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.admin !== undefined){
let data31 = data.admin;
const _errs78 = errors;
if(errors === _errs78){
if(data31 && typeof data31 == "object" && !Array.isArray(data31)){
const _errs80 = errors;
for(const key6 in data31){
if(!(key6 === "address")){
validate10.errors = [{instancePath:instancePath+"/admin",schemaPath:"#/properties/admin/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key6},schema:false,parentSchema:schema11.properties.admin,data:data31}];
return false;
break;
}
}
if(_errs80 === errors){
if(data31.address !== undefined){
let data32 = data31.address;
if(typeof data32 !== "string"){
validate10.errors = [{instancePath:instancePath+"/admin/address",schemaPath:"#/definitions/ipAddress/type",keyword:"type",params:{type: "string"},schema:schema12.type,parentSchema:schema12,data:data32}];
return false;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/admin",schemaPath:"#/properties/admin/type",keyword:"type",params:{type: "object"},schema:schema11.properties.admin.type,parentSchema:schema11.properties.admin,data:data31}];
return false;
}
}
var valid3 = _errs78 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.shutdown !== undefined){
let data33 = data.shutdown;
const _errs84 = errors;
if(errors === _errs84){
if(data33 && typeof data33 == "object" && !Array.isArray(data33)){
const _errs86 = errors;
for(const key7 in data33){
if(!((key7 === "delay_seconds") || (key7 === "drain_seconds"))){
validate10.errors = [{instancePath:instancePath+"/shutdown",schemaPath:"#/properties/shutdown/additionalProperties",keyword:"additionalProperties",params:{additionalProperty: key7},schema:false,parentSchema:schema11.properties.shutdown,data:data33}];
return false;
break;
}
}
if(_errs86 === errors){
if(data33.delay_seconds !== undefined){
let data34 = data33.delay_seconds;
const _errs87 = errors;
if(!(((typeof data34 == "number") && (!(data34 % 1) && !isNaN(data34))) && (isFinite(data34)))){
validate10.errors = [{instancePath:instancePath+"/shutdown/delay_seconds",schemaPath:"#/properties/shutdown/properties/delay_seconds/type",keyword:"type",params:{type: "integer"},schema:schema11.properties.shutdown.properties.delay_seconds.type,parentSchema:schema11.properties.shutdown.properties.delay_seconds,data:data34}];
return false;
}
if(errors === _errs87){
if((typeof data34 == "number") && (isFinite(data34))){
if(data34 > 86400 || isNaN(data34)){
validate10.errors = [{instancePath:instancePath+"/shutdown/delay_seconds",schemaPath:"#/properties/shutdown/properties/delay_seconds/maximum",keyword:"maximum",params:{comparison: "<=", limit: 86400},schema:86400,parentSchema:schema11.properties.shutdown.properties.delay_seconds,data:data34}];
return false;
}
else {
if(data34 < 0 || isNaN(data34)){
validate10.errors = [{instancePath:instancePath+"/shutdown/delay_seconds",schemaPath:"#/properties/shutdown/properties/delay_seconds/minimum",keyword:"minimum",params:{comparison: ">=", limit: 0},schema:0,parentSchema:schema11.properties.shutdown.properties.delay_seconds,data:data34}];
return false;
}
}
}
}
var valid24 = _errs87 === errors;
}
else {
var valid24 = true;
}
if(valid24){
if(data33.drain_seconds !== undefined){
let data35 = data33.drain_seconds;
const _errs89 = errors;
if(!(((typeof data35 == "number") && (!(data35 % 1) && !isNaN(data35))) && (isFinite(data35)))){
validate10.errors = [{instancePath:instancePath+"/shutdown/drain_seconds",schemaPath:"#/properties/shutdown/properties/drain_seconds/type",keyword:"type",params:{type: "integer"},schema:schema11.properties.shutdown.properties.drain_seconds.type,parentSchema:schema11.properties.shutdown.properties.drain_seconds,data:data35}];
return false;
}
if(errors === _errs89){
if((typeof data35 == "number") && (isFinite(data35))){
if(data35 > 86400 || isNaN(data35)){
validate10.errors = [{instancePath:instancePath+"/shutdown/drain_seconds",schemaPath:"#/properties/shutdown/properties/drain_seconds/maximum",keyword:"maximum",params:{comparison: "<=", limit: 86400},schema:86400,parentSchema:schema11.properties.shutdown.properties.drain_seconds,data:data35}];
return false;
}
else {
if(data35 < 0 || isNaN(data35)){
validate10.errors = [{instancePath:instancePath+"/shutdown/drain_seconds",schemaPath:"#/properties/shutdown/properties/drain_seconds/minimum",keyword:"minimum",params:{comparison: ">=", limit: 0},schema:0,parentSchema:schema11.properties.shutdown.properties.drain_seconds,data:data35}];
return false;
}
}
}
}
var valid24 = _errs89 === errors;
}
else {
var valid24 = true;
}
}
}
}
else {
validate10.errors = [{instancePath:instancePath+"/shutdown",schemaPath:"#/properties/shutdown/type",keyword:"type",params:{type: "object"},schema:schema11.properties.shutdown.type,parentSchema:schema11.properties.shutdown,data:data33}];
return false;
}
}
var valid3 = _errs84 === errors;
}
else {
var valid3 = true;
}
if(valid3){
if(data.log_level !== undefined){
let data36 = data.log_level;
const _errs91 = errors;
if(!(((((data36 === "debug") || (data36 === "info")) || (data36 === "warn")) || (data36 === "error")) || (data36 === "silent"))){
validate10.errors = [{instancePath:instancePath+"/log_level",schemaPath:"#/definitions/logLevel/enum",keyword:"enum",params:{allowedValues: schema22.enum},schema:schema22.enum,parentSchema:schema22,data:data36}];
return false;
}
var valid3 = _errs91 === errors;
}
else {
var valid3 = true;
}
}
}
}
}
}
}
}
}
}
}
}
}
}
}
}
}
}
}
else {
validate10.errors = [{instancePath,schemaPath:"#/type",keyword:"type",params:{type: "object"},schema:schema11.type,parentSchema:schema11,data}];
return false;
}
}
validate10.errors = vErrors;
return errors === 0;
}

