/**
 * The field names that tell what a value is, in lower case and without separators. A name is looked up by its last
 * words, longest match first: "customerPhone" is a phone, "phone_type" is nothing, and "page token" is not a token.
 */
export const VOCABULARY = {
  ssn: "ssn ssan socsec socialsec socialsecurity socialsecuritycard seguro segurosocial",
  /** These have other meanings too, so a value under them counts only if it has all nine digits. */
  ssnHint: "ss social",
  /** This is an SSN for most people, but an employer's number for a company. */
  taxId: "tin itin taxid taxpayerid taxidentification taxpayeridentification",
  governmentId: `passport passportid driverlicense driverslicense driverlicence driverslicence drivinglicence
    drivinglicense nationalid nationalidentity nationalidentification nationalinsurance nino socialinsurance
    governmentid idcard identitycard aadhaar aadhar cpf curp pesel bsn personnummer codicefiscale nhs medicare
    medicareid medicaidid`,
  card: `card creditcard debitcard cc ccn ccnum ccnumber cardnum cardno cardnumber pan primaryaccount visa mastercard
    amex maestro kreditkarte kartennummer tarjeta carte`,

  password: "password passwd pwd pass pw passphrase passcode passwort storepass keypass srcstorepass deststorepass",
  secret: `secret apikey appkey applicationkey accesskey secretkey privatekey authkey accountkey masterkey adminkey
    signingkey encryptionkey sessionkey servicekey subscriptionkey sharedkey presharedkey psk hmackey rolekey
    secretkeybase clientkeydata secretstring credential authorization accesstoken refreshtoken authtoken apitoken
    bearertoken sessiontoken secrettoken privatetoken bottoken`,
  /** These name a credential more often than not, but also many an opaque id. */
  token: "token auth pat",
  /** These values are opaque, but they are not credentials. */
  cursor: `cursor marker next after before page paging pagination continuation nextlink deltalink nexttoken pagetoken
    pagingtoken paginationtoken continuationtoken continuetoken cursortoken synctoken deltatoken skiptoken resumetoken
    resumptiontoken scrolltoken starttoken startingtoken previoustoken prevtoken forwardtoken backwardtoken
    offsettoken aftertoken beforetoken batchtoken changetoken querytoken searchtoken resulttoken resultstoken
    idempotencytoken clienttoken requesttoken csrftoken xsrftoken verificationtoken authenticitytoken locktoken
    canceltoken cancellationtoken devicetoken pushtoken publictoken keytoken publishabletoken trackingtoken
    amzsecuritytoken amzcredential`,

  /** These numbers are written in groups, as SSNs and cards are. */
  reference: `order invoice tracking shipment parcel waybill awb part sku serial model catalog catalogue isbn ean upc
    gtin barcode imei iccid ticket confirmation booking reservation receipt po ref reference version build docket`,
  /** These numbers are made by machines. */
  id: `id uid uuid guid gid sid pk fk identifier snowflake transaction txn trace span seq sequence offset nonce seed
    hash checksum crc etag inode ts time timestamp epoch at created updated modified date ms ns micros nanos
    size bytes count total sum amount balance duration max min`,

  /** This is the name of a person, a firm or a thing. */
  name: "name displayname",
  personName: `fullname firstname lastname givenname familyname surname forename middlename maidenname realname
    legalname fname lname fn cn customer patient employee applicant candidate holder accountholder cardholder
    customername patientname employeename applicantname candidatename contactname clientname membername personname
    studentname holdername cardholdername`,
  email: "email mail emailaddress mailaddress emailaddr",
  phone: "phone telephone tel mobile cell cellphone mobilephone homephone phonenumber msisdn fax contactnumber",
  address: "address addr adr street streetaddress addressline line",
  homeAddress: "homeaddress residentialaddress privateaddress residence",
  birthDate: "dob birth birthdate birthday bday dateofbirth born",
  bankAccount: "iban bankaccount",
  pay: "salary wage income compensation creditscore",
  health: "diagnosis diagnoses medication allergy allergies bloodtype medicalcondition medicalrecord mrn",
  /** These mark a record as that of a firm or a place. */
  business: "rating cuisine cuisinetype openinghours operatinghours pricerange pricelevel placeid industry amenities",

  /** These contain more fields of the record around them. */
  group: `contact contactinfo contactinformation profile detail info information personal properties attribute field
    demographic billing shipping home work`,
  /** The value of such a field is the name of the field beside it. */
  fieldName: "key label title fieldname column question property parameterkey system",
  /** This takes its meaning from the key above it, or from the field name beside it. */
  value: "",
};

/**
 * Endings that do not change a name's meaning, as in "ssn_value" and "card no". By themselves they are the kind
 * `value`, as are the type names that databases wrap a value in: `{"S": …}`, `{"$numberLong": …}`.
 */
export const NEUTRAL_SUFFIXES = `number num nbr no nr value val v digits text string str raw plain plaintext full formatted
  answer content data current new old primary main is was prod production dev staging live b base varchar char
  s n e int long rich display`;

/** Words before "name" that make it the name of something other than a person. */
export const NON_PERSON_WORDS = `file host user company business org organization account product project app service domain repo
  repository branch table bucket store hotel restaurant place vendor merchant bank team group channel event class`;
